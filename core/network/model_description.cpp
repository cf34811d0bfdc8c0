#include "core/network/model_description.h"

#include "core/audio/audio.h"
#include "core/base/error.h"

namespace wavtune {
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
    saved.update({{"architectures", {"Wav2Vec2ForCTC"}}, {"model_type", "wav2vec2"}, {"dtype", "float32"}});
    writeJson(modelFolder / "config.json", saved);
    writeJson(modelFolder / kPreprocessorFile,
              {{"feature_extractor_type", "Wav2Vec2FeatureExtractor"},
               {"processor_class", "Wav2Vec2Processor"},
               {"do_normalize", normalisesAudio},
               {"feature_size", 1},
               {"padding_side", "right"},
               {"padding_value", 0.0},
               {"return_attention_mask", config.value("feat_extract_norm", Json()) == "layer"},
               {"sampling_rate", kSampleRate}});
    vocabulary.save(modelFolder);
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

}  // namespace wavtune
