#include "core/speech/network/initial_weights.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"

namespace wavtune::speech {
namespace {

/// With 30 classes, this gives the blank 40 % of each frame. Without it, a small head may never find the
/// alignment.
constexpr float kFavouredBias = 3;

/// A tensor's name today, then the one that older files give it; each also without the prefix of a full
/// model.
std::vector<std::string> spellingsOf(const std::string& name, const std::string& encoderPrefix) {
    std::vector<std::string> spellings = {name};
    if (const size_t at = name.find("parametrizations.weight.original"); at != std::string::npos) {
        spellings.push_back(name.substr(0, at) + (name.ends_with('0') ? "weight_g" : "weight_v"));
    }
    if (name.starts_with(encoderPrefix)) {
        for (size_t i = 0, count = spellings.size(); i < count; ++i) {
            spellings.push_back(spellings[i].substr(encoderPrefix.size()));
        }
    }
    return spellings;
}

/// What the log calls the new part that a tensor belongs to.
std::string partOf(const BlockLayout& block, const TensorLayout& tensor) {
    if (block.kind == BlockKind::LowRank || block.kind == BlockKind::Adapter) {
        return block.kind == BlockKind::LowRank ? "LoRA's matrices" : "the adapters";
    }
    if (block.kind == BlockKind::Subsampler) {
        return block.title;
    }
    const std::string name = tensor.name.substr(block.prefix.size());
    return name.substr(0, name.find('.'));
}

}  // namespace

InitialWeights::InitialWeights(std::unique_ptr<WeightStore> store, const fs::path& origin,
                               const ModelConfig& config, std::vector<int64_t> headRows, RandomKey key,
                               bool renewsAdapters)
    : store_(std::move(store)),
      encoderPrefix_(config.encoderPrefix()),
      headPrefix_(std::string(config.task->headName) + "."),
      headRows_(std::move(headRows)),
      favouredClass_(config.favouredClass),
      initializerRange_(config.initializerRange),
      key_(key) {
    const bool storesConvHead = store_->shapes().contains(std::string(kConvHeadConv) + ".weight");
    if (!storedHeadRows(*store_, config.task->headName) || storesConvHead != (config.convHeadSize > 0)) {
        std::ranges::fill(headRows_, -1);
    }
    const int64_t newRows = std::ranges::count(headRows_, -1);
    const bool newHead = newRows == config.classes;
    if (const std::string head = fmt::format("the {}", config.task->headTitle); newRows > 0) {
        newParts_.push_back(newHead ? head : countOf(newRows, "row") + " of " + head);
    }
    for (const BlockLayout& block : layOutNetwork(config)) {
        const bool isAdapter = block.kind == BlockKind::Adapter;
        for (const TensorLayout& tensor : block.tensors) {
            weightCount_ += tensor.size();
            if (isOfHead(tensor) && newHead) {
                continue;
            }
            const bool mayBeNew = tensor.fill != Fill::Never && !isOfHead(tensor) && !isAdapter;
            const bool isNew = (isAdapter && renewsAdapters) || !match(tensor, mayBeNew, origin);
            if (isNew && std::ranges::count(newParts_, partOf(block, tensor)) == 0) {
                newParts_.push_back(partOf(block, tensor));
            }
        }
    }
}

bool InitialWeights::match(const TensorLayout& tensor, bool mayBeNew, const fs::path& origin) {
    const auto& stored = store_->shapes();
    const std::vector<std::string> spellings = spellingsOf(tensor.name, encoderPrefix_);
    const auto name = std::ranges::find_if(spellings, [&](const auto& one) { return stored.contains(one); });
    if (name == spellings.end() && mayBeNew) {
        return false;
    }
    if (name == spellings.end()) {
        throw InputError("the weights in {} lack {}{}; use a complete model with its own config.json",
                         origin.string(), tensor.name,
                         spellings.size() > 2 ? " (in older files, " + spellings[1] + ")" : "");
    }
    const Shape& found = stored.at(*name);
    Shape expected = tensor.shape;
    if (isOfHead(tensor) && !found.empty() && found[0] > std::ranges::max(headRows_)) {
        expected[0] = found[0];
    }
    if (found != expected) {
        throw InputError(
            "{} in {} has shape [{}], but config.json describes [{}]; use the model's own config", *name,
            origin.string(), fmt::join(found, ", "), fmt::join(expected, ", "));
    }
    storedNames_[tensor.name] = *name;
    return true;
}

void InitialWeights::read(const TensorLayout& tensor, std::span<float> values) const {
    if (isOfHead(tensor)) {
        readHead(tensor, values);
    } else if (const auto stored = storedNames_.find(tensor.name); stored != storedNames_.end()) {
        store_->read(stored->second, values);
    } else {
        Random random(key_.named(tensor.fill == Fill::Uniform ? "mask embedding" : tensor.name.c_str()));
        draw(tensor, random, values);
    }
}

void InitialWeights::draw(const TensorLayout& tensor, Random& random, std::span<float> values) const {
    const auto inputs = static_cast<double>(tensor.shape.back());
    const auto next = [&]() -> double {
        switch (tensor.fill) {
        case Fill::Ones:
            return 1;
        case Fill::Uniform:
            return random.uniform();
        case Fill::Normal:
            return initializerRange_ * standardNormal(random);
        case Fill::ByInputs:
            return (2 * random.uniform() - 1) / std::sqrt(inputs);
        case Fill::Kaiming:
            return standardNormal(random) * std::sqrt(2 * static_cast<double>(tensor.shape.front()) /
                                                      static_cast<double>(tensor.size()));
        case Fill::EqualShares:
            return 1 / inputs;
        case Fill::Never:
        case Fill::Zeros:
            break;
        }
        return 0;
    };
    std::ranges::generate(values, [&] { return static_cast<float>(next()); });
}

void InitialWeights::readHead(const TensorLayout& tensor, std::span<float> values) const {
    const size_t rowSize = values.size() / headRows_.size();
    std::vector<float> stored;
    if (storedNames_.contains(tensor.name)) {
        stored.resize(store_->shapes().at(tensor.name)[0] * rowSize);
        store_->read(tensor.name, stored);
    }
    Random random(key_.named("head"));
    for (size_t row = 0; row < headRows_.size(); ++row) {
        const std::span<float> target = values.subspan(row * rowSize, rowSize);
        if (headRows_[row] >= 0) {
            std::copy_n(&stored[headRows_[row] * rowSize], rowSize, target.begin());
        } else if (tensor.shape.size() == 1 && static_cast<int64_t>(row) == favouredClass_) {
            target[0] = kFavouredBias;
        } else {
            draw(tensor, random, target);
        }
    }
}

std::string InitialWeights::summary() const {
    std::map<std::string, Shape> unused = store_->shapes();
    for (const auto& [name, storedName] : storedNames_) {
        unused.erase(storedName);
    }
    std::set<std::string> dropped;
    for (const auto& [name, shape] : unused) {
        if (name.find(kAdapterInfix) != std::string::npos) {
            dropped.insert("the model's adapters");
            continue;
        }
        const std::string rest = name.starts_with(encoderPrefix_) ? name.substr(encoderPrefix_.size()) : name;
        // "quantizer", or "encoder.layers.11" when config.json asks for fewer layers.
        const size_t from = rest.starts_with("encoder.layers.") ? rest.find("layers.") + 7 : 0;
        dropped.insert(rest.substr(0, rest.find('.', from)));
    }
    const auto listed = [](const auto& parts) {
        return parts.empty() ? "nothing" : fmt::format("{:.300}", fmt::format("{}", fmt::join(parts, ", ")));
    };
    return fmt::format("The model has {:.1f} M weights. New: {}. Dropped: {}.",
                       static_cast<double>(weightCount_) / 1e6, listed(newParts_), listed(dropped));
}

std::optional<int64_t> storedHeadRows(const WeightStore& store, std::string_view headName) {
    const auto head = store.shapes().find(std::string(headName) + ".weight");
    return head == store.shapes().end() || head->second.empty() ? std::nullopt
                                                                : std::optional(head->second[0]);
}

}  // namespace wavtune::speech
