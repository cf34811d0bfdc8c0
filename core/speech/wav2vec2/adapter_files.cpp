#include "core/speech/wav2vec2/adapter_files.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/speech/network/heads.h"
#include "core/speech/weights/safetensors.h"

namespace wavtune::speech {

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

void writeAdapterFile(const fs::path& modelFolder, const std::string& language) {
    const std::shared_ptr<const WeightStore> all = openModelWeights(modelFolder);
    WeightView chosen;
    for (const auto& [name, shape] : all->shapes()) {
        if (name.starts_with(config::kCtcLinear) || name.find(kAdapterInfix) != std::string::npos) {
            chosen.add(name, all, name);
        }
    }
    writeSafetensors(modelFolder / adapterFileNames(language).front(), chosen);
}

bool speaksLanguage(const fs::path& weightsFolder, const fs::path& tokenizerFolder,
                    const std::string& language) {
    if (language.empty() || !fs::exists(tokenizerFolder / "vocab.json")) {
        return true;
    }
    const Json vocabularies = readJsonObject(tokenizerFolder / "vocab.json");
    if (vocabularies.empty() || !vocabularies.front().is_object()) {
        return true;
    }
    const fs::path settings = tokenizerFolder / "tokenizer_config.json";
    const bool isOwn =
        fs::exists(settings) && readJsonObject(settings).value("target_lang", Json()) == language;
    return vocabularies.contains(language) && (isOwn || findAdapterFile(weightsFolder, language));
}

}  // namespace wavtune::speech
