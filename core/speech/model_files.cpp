#include "core/speech/model_files.h"

#include "core/speech/network/initial_weights.h"
#include "core/speech/omnilingual/omnilingual.h"
#include "core/speech/wav2vec2/adapter_files.h"

namespace wavtune::speech {
namespace {

bool hasTransformersForm(const fs::path& folder) {
    return fs::exists(folder / "config.json") &&
           omnilingual::isTransformersConfig(readJsonObject(folder / "config.json"));
}

}  // namespace

Json readModelConfig(const fs::path& file) {
    if (omnilingual::isMetaFile(file)) {
        return omnilingual::configOfMetaFile(file);
    }
    const Json config = readJsonObject(file);
    return omnilingual::isTransformersConfig(config) ? omnilingual::translateConfig(config) : config;
}

ModelDescription describeModel(const fs::path& model) {
    if (omnilingual::isMetaFile(model)) {
        return {.config = readModelConfig(model), .varianceEpsilon = omnilingual::kVarianceEpsilon};
    }
    ModelDescription description = ModelDescription::load(model);
    if (omnilingual::isTransformersConfig(description.config)) {
        description.config = omnilingual::translateConfig(description.config);
        description.varianceEpsilon = omnilingual::kVarianceEpsilon;
    }
    return description;
}

std::unique_ptr<WeightStore> openWeightsFor(const fs::path& model, const std::string& language) {
    if (omnilingual::isMetaFile(model)) {
        return omnilingual::translateWeights(openWeightFile(model));
    }
    if (hasTransformersForm(model)) {
        return omnilingual::translateWeights(openModelWeights(model));
    }
    const std::optional<fs::path> adapters = findAdapterFile(model, language);
    if (!adapters) {
        return openModelWeights(model);
    }
    auto both = std::make_unique<WeightView>();
    both->addAll(openModelWeights(model));
    both->addAll(openWeightFile(*adapters));
    return both;
}

std::optional<Vocabulary> loadVocabulary(const fs::path& model, const fs::path& tokenizerFolder,
                                         const std::string& language) {
    const std::optional<int64_t> headRows = storedHeadRows(*openWeightsFor(model, language));
    if (omnilingual::isMetaFile(model)) {
        return omnilingual::readSentencePieces(model, headRows);
    }
    if (hasTransformersForm(model)) {
        return omnilingual::readTokenizerJson(tokenizerFolder, headRows);
    }
    const std::optional<Vocabulary> vocabulary = Vocabulary::load(tokenizerFolder, headRows, language);
    return vocabulary ? omnilingual::withTrueDelimiter(*vocabulary) : vocabulary;
}

}  // namespace wavtune::speech
