#include "core/network/adapter_files.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/weights/weight_view.h"

namespace wavtune {

void checkLanguageCode(const std::string& language) {
    const auto isAllowed = [](unsigned char one) {
        return std::isalnum(one) != 0 || one == '-' || one == '_';
    };
    if (language.empty() || language.size() > 64 || !std::ranges::all_of(language, isAllowed)) {
        throw InputError(
            "--target_language takes a code of letters, digits, - and _, such as tur, not '{:.80}'",
            printable(language));
    }
}

std::vector<std::string> adapterFileNames(const std::string& language) {
    return {"adapter." + language + ".safetensors", "adapter." + language + ".bin"};
}

std::optional<fs::path> findAdapterFile(const fs::path& modelFolder, const std::string& language) {
    for (const std::string& name : adapterFileNames(language)) {
        if (!language.empty() && fs::exists(modelFolder / name)) {
            return modelFolder / name;
        }
    }
    return std::nullopt;
}

std::unique_ptr<WeightStore> openWeightsFor(const fs::path& modelFolder, const std::string& language) {
    const std::optional<fs::path> adapters = findAdapterFile(modelFolder, language);
    if (!adapters) {
        return openModelWeights(modelFolder);
    }
    auto both = std::make_unique<WeightView>();
    both->addAll(openModelWeights(modelFolder));
    both->addAll(openWeightFile(*adapters));
    return both;
}

void writeAdapterFile(const fs::path& modelFolder, const std::string& language) {
    const std::shared_ptr<const WeightStore> all = openModelWeights(modelFolder);
    auto chosen = std::make_unique<WeightView>();
    for (const auto& [name, shape] : all->shapes()) {
        if (name.starts_with("lm_head.") || name.find(".adapter_layer.") != std::string::npos) {
            chosen->add(name, all, name);
        }
    }
    std::vector<std::unique_ptr<WeightStore>> alone;
    alone.push_back(std::move(chosen));
    writeMeanOf(alone, modelFolder / adapterFileNames(language).front());
}

}  // namespace wavtune
