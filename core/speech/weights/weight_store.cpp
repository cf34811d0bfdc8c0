#include "core/speech/weights/weight_store.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/json.h"
#include "core/speech/weights/int8_weights.h"
#include "core/speech/weights/tensor_file.h"

namespace wavtune::speech {

std::optional<fs::path> findWeightFile(const fs::path& modelFolder) {
    for (const std::string_view name : kWeightFileNames) {
        if (std::error_code ignored; fs::exists(modelFolder / name, ignored)) {
            return modelFolder / name;
        }
    }
    return std::nullopt;
}

bool isShardIndex(const fs::path& weightFile) {
    return weightFile.string().ends_with(".index.json");
}

std::set<std::string> readShardNames(const fs::path& index) {
    const Json weightMap = readJsonObject(index).value("weight_map", Json());
    if (!weightMap.is_object() || weightMap.empty()) {
        throw InputError("{} has no weight_map that names each tensor's file", index.string());
    }
    std::set<std::string> names;
    for (const Json& shard : weightMap) {
        const std::string name = shard.is_string() ? shard.get<std::string>() : "";
        if (name.empty() || name == "." || name == ".." || name.find('/') != std::string::npos ||
            name != printable(name)) {
            throw InputError("{} names the shard {:.200}, which is not a file name in its folder",
                             index.string(), toLine(shard));
        }
        names.insert(name);
    }
    return names;
}

std::unique_ptr<WeightStore> openWeightFile(const fs::path& file) {
    using namespace std::string_view_literals;
    constexpr auto kLegacyMagic = "\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19"sv;
    constexpr int64_t kSniffedBytes = 32;

    auto tensors = std::make_unique<TensorFile>(file);
    const std::string start = tensors->bytesAt(0, std::min(tensors->size(), kSniffedBytes));
    if (start.find("\0\0\0\0{"sv, 4) == 4) {  // the high half of the header's length, then its JSON
        if (indexSafetensors(*tensors) == kInt8Format) {
            return dequantised(std::move(tensors), file);
        }
    } else if (start.starts_with("PK\3\4")) {
        indexTorchZip(*tensors);
    } else if (start.find(kLegacyMagic) != std::string::npos) {
        indexTorchLegacy(*tensors);
    } else if (start.starts_with("version https://git-lfs")) {
        throw InputError("{} is a git-lfs pointer, not the weights; run `git lfs pull` in its folder",
                         file.string());
    } else if (tensors->size() < kSniffedBytes) {
        throw tensors->truncated();
    } else {
        throw InputError("{} is neither safetensors nor a file from torch.save; download or copy it again",
                         file.string());
    }
    return tensors;
}

std::unique_ptr<WeightStore> openModelWeights(const fs::path& modelFolder) {
    const std::optional<fs::path> file = findWeightFile(modelFolder);
    if (!file) {
        throw InputError("{} has no weights: expected model.safetensors or pytorch_model.bin",
                         modelFolder.string());
    }
    if (isShardIndex(*file)) {
        auto shards = std::make_unique<WeightView>();
        for (const std::string& name : readShardNames(*file)) {
            shards->addAll(openWeightFile(modelFolder / name));
        }
        return shards;
    }
    return openWeightFile(*file);
}

void WeightView::add(const std::string& name, const std::shared_ptr<const WeightStore>& store,
                     const std::string& storedName) {
    shapes_[name] = store->shapes().at(storedName);
    sources_[name] = {store, storedName};
}

void WeightView::addAll(const std::shared_ptr<const WeightStore>& store) {
    for (const auto& [name, shape] : store->shapes()) {
        add(name, store, name);
    }
}

void WeightView::read(const std::string& name, std::span<float> values) const {
    const auto source = sources_.find(name);
    if (source == sources_.end()) {
        throw InputError("none of the weight files has the tensor {}", printable(name));
    }
    source->second.first->read(source->second.second, values);
}

void WeightMean::read(const std::string& name, std::span<float> values) const {
    std::vector<double> sums(values.size());
    for (const auto& store : stores_) {
        store->read(name, values);
        std::ranges::transform(sums, values, sums.begin(), std::plus());
    }
    std::ranges::transform(sums, values.begin(), [this](double sum) {
        return static_cast<float>(sum / static_cast<double>(stores_.size()));
    });
}

}  // namespace wavtune::speech
