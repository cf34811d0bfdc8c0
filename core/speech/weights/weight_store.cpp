#include "core/speech/weights/weight_store.h"

#include <algorithm>

#include "core/speech/weights/weight_files.h"
#include "core/speech/weights/weight_formats.h"
#include "core/speech/weights/weight_view.h"

namespace wavtune {

std::unique_ptr<WeightStore> openWeightFile(const fs::path& file) {
    using namespace std::string_view_literals;
    constexpr auto kLegacyMagic = "\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19"sv;
    constexpr int64_t kSniffedBytes = 32;

    auto tensors = std::make_unique<TensorFile>(file);
    const std::string start = tensors->bytesAt(0, std::min(tensors->size(), kSniffedBytes));
    if (start.find("\0\0\0\0{"sv, 4) == 4) {  // the high half of the header's length, then its JSON
        indexSafetensors(*tensors);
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

}  // namespace wavtune
