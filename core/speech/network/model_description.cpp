#include "core/speech/network/model_description.h"

#include "core/base/error.h"
#include "core/speech/audio/audio.h"
#include "core/speech/network/architecture.h"

namespace wavtune::speech {
namespace {

constexpr std::string_view kPreprocessorFile = "preprocessor_config.json";
/// Newer than kPreprocessorFile, and HF prefers it.
constexpr std::string_view kProcessorFile = "processor_config.json";

Json readPreprocessor(const fs::path& modelFolder) {
    if (fs::exists(modelFolder / kProcessorFile)) {
        Json settings = readJsonObject(modelFolder / kProcessorFile).value("feature_extractor", Json());
        if (settings.is_object()) {
            return settings;
        }
    }
    const fs::path file = modelFolder / kPreprocessorFile;
    return fs::exists(file) ? readJsonObject(file) : Json::object();
}

/// As MMS has it: one vocabulary among those of several languages.
void nestVocabulary(const fs::path& modelFolder, const std::string& language) {
    writeJson(modelFolder / "vocab.json", Json{{language, readJsonObject(modelFolder / "vocab.json")}});
    Json tokenizer = readJsonObject(modelFolder / "tokenizer_config.json");
    tokenizer["target_lang"] = language;
    writeJson(modelFolder / "tokenizer_config.json", tokenizer);
}

}  // namespace

ModelDescription ModelDescription::load(const fs::path& modelFolder) {
    const Json preprocessor = readPreprocessor(modelFolder);
    if (const Json rate = preprocessor.value("sampling_rate", Json(kSampleRate)); rate != kSampleRate) {
        throw InputError("the model in {} has \"sampling_rate\" {:.20}; use a model for {} Hz",
                         modelFolder.string(), toLine(rate), kSampleRate);
    }
    return {.config = readJsonObject(modelFolder / "config.json"),
            .normalisesAudio = preprocessor.value("do_normalize", Json(true)) != false};
}

void ModelDescription::save(const fs::path& modelFolder) const {
    Json saved = config;
    for (const char* stale :
         {"_name_or_path", "gradient_checkpointing", "torch_dtype", "transformers_version"}) {
        saved.erase(stale);
    }
    for (const auto& [key, value] : config.items()) {
        if (key.starts_with(kOwnKeyPrefix)) {
            saved.erase(key);
        }
    }
    const ModelConfig network(config, "the model's config");
    const std::string architecture =
        std::string(network.family.className).append(network.task->hfClassSuffix);
    saved.update(
        {{"architectures", {architecture}}, {"model_type", network.family.type}, {"dtype", "float32"}});
    writeJson(modelFolder / "config.json", saved);
    Json preprocessor = network.architecture->preprocessorKeys(network);
    preprocessor.update({{"padding_side", "right"}, {"sampling_rate", kSampleRate}});
    if (network.takesSamples()) {
        preprocessor["do_normalize"] = normalisesAudio;
    }
    if (network.task->target == config::Target::Transcript) {
        vocabulary.save(modelFolder);
        if (!language.empty()) {
            nestVocabulary(modelFolder, language);
        }
    } else {
        preprocessor.erase("processor_class");
    }
    writeJson(modelFolder / kPreprocessorFile, preprocessor);
}

void moveModelFiles(const fs::path& staged, const fs::path& folder) {
    // HF would read these before, or on top of, the files that we write.
    fs::remove(folder / kProcessorFile);
    fs::remove(folder / "added_tokens.json");
    const std::vector<fs::path> files(fs::directory_iterator{staged}, {});
    for (const fs::path& file : files) {
        syncToDisk(file);
        fs::rename(file, folder / file.filename());
    }
    fs::remove(staged);
    syncToDisk(folder);
}

}  // namespace wavtune::speech
