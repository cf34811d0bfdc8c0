#include "core/network/initial_weights.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/wording.h"

namespace wavtune {
namespace {

/// A tensor's name today, then the one that older files give it; each also without the prefix of a full
/// model.
std::vector<std::string> spellingsOf(const std::string& name) {
    std::vector<std::string> spellings = {name};
    if (const size_t at = name.find("parametrizations.weight.original"); at != std::string::npos) {
        spellings.push_back(name.substr(0, at) + (name.ends_with('0') ? "weight_g" : "weight_v"));
    }
    if (name.starts_with(kEncoderPrefix)) {
        for (size_t i = 0, count = spellings.size(); i < count; ++i) {
            spellings.push_back(spellings[i].substr(kEncoderPrefix.size()));
        }
    }
    return spellings;
}

bool isHeadTensor(const TensorLayout& tensor) {
    return tensor.name == kHeadWeight || tensor.name == kHeadBias;
}

double standardNormal(Random& random) {
    const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
    return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

}  // namespace

InitialWeights::InitialWeights(const fs::path& modelFolder, const ModelConfig& config,
                               std::vector<int64_t> headRows, RandomKey key)
    : store_(openModelWeights(modelFolder)),
      headRows_(std::move(headRows)),
      initializerRange_(config.initializerRange),
      key_(key) {
    const auto& stored = store_->shapes();
    if (!stored.contains(std::string(kHeadWeight))) {
        std::ranges::fill(headRows_, -1);
    }
    const int64_t newRows = std::ranges::count(headRows_, -1);
    const bool newHead = newRows == config.classes;
    if (newRows > 0) {
        newParts_.push_back(newHead ? "the CTC head" : countOf(newRows, "row") + " of the CTC head");
    }
    for (const StageLayout& stage : layOutNetwork(config)) {
        for (const TensorLayout& tensor : stage.tensors) {
            weightCount_ += tensor.size();
            if (isHeadTensor(tensor) && newHead) {
                continue;
            }
            const std::vector<std::string> spellings = spellingsOf(tensor.name);
            const auto name =
                std::ranges::find_if(spellings, [&](const auto& one) { return stored.contains(one); });
            if (name == spellings.end() && tensor.name == kMaskEmbedding) {
                newParts_.emplace_back("masked_spec_embed");
                continue;
            }
            if (name == spellings.end()) {
                throw InputError(
                    "the weights in {} lack {}{}; use a complete wav2vec2 model with its own config.json",
                    modelFolder.string(), tensor.name,
                    spellings.size() > 2 ? " (in older files, " + spellings[1] + ")" : "");
            }
            const Shape& found = stored.at(*name);
            Shape expected = tensor.shape;
            if (isHeadTensor(tensor) && !found.empty() && found[0] > std::ranges::max(headRows_)) {
                expected[0] = found[0];
            }
            if (found != expected) {
                throw InputError(
                    "{} in {} has shape [{}], but config.json describes [{}]; use the model's own config",
                    *name, modelFolder.string(), fmt::join(found, ", "), fmt::join(expected, ", "));
            }
            storedNames_[tensor.name] = *name;
        }
    }
}

void InitialWeights::read(const TensorLayout& tensor, std::span<float> values) const {
    if (isHeadTensor(tensor)) {
        readHead(tensor, values);
    } else if (const auto stored = storedNames_.find(tensor.name); stored != storedNames_.end()) {
        store_->read(stored->second, values);
    } else {
        Random random(key_.named("mask embedding"));
        std::ranges::generate(values, [&random] { return static_cast<float>(random.uniform()); });
    }
}

void InitialWeights::readHead(const TensorLayout& tensor, std::span<float> values) const {
    const size_t rowSize = values.size() / headRows_.size();
    std::vector<float> stored;
    if (storedNames_.contains(tensor.name)) {
        stored.resize(store_->shapes().at(tensor.name)[0] * rowSize);
        store_->read(tensor.name, stored);
    }
    Random random(key_.named("head"));
    const double deviation = tensor.name == kHeadWeight ? initializerRange_ : 0;
    for (size_t row = 0; row < headRows_.size(); ++row) {
        const std::span<float> target = values.subspan(row * rowSize, rowSize);
        if (headRows_[row] >= 0) {
            std::copy_n(&stored[headRows_[row] * rowSize], rowSize, target.begin());
        } else {
            std::ranges::generate(target,
                                  [&] { return static_cast<float>(deviation * standardNormal(random)); });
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
        const std::string rest = name.starts_with(kEncoderPrefix) ? name.substr(kEncoderPrefix.size()) : name;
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

std::optional<int64_t> storedHeadRows(const fs::path& modelFolder) {
    const auto store = openModelWeights(modelFolder);
    const auto head = store->shapes().find(std::string(kHeadWeight));
    return head == store->shapes().end() || head->second.empty() ? std::nullopt
                                                                 : std::optional(head->second[0]);
}

}  // namespace wavtune
