#pragma once

#include "core/base/json.h"
#include "core/speech/text/vocabulary.h"

namespace wavtune::speech {

inline constexpr std::string_view kWeightsFile = "model.safetensors";
/// In a checkpoint of a run with LoRA: the weights as they are trained, which merging would round.
inline constexpr std::string_view kUnmergedWeightsFile = "unmerged.safetensors";

/// What HF's Wav2Vec2FeatureExtractor adds to a clip's variance.
inline constexpr double kHfVarianceEpsilon = 1e-7;

/// All that an HF model folder holds besides the weights.
struct ModelDescription {
    Json config;
    bool normalisesAudio = true;                  ///< each clip to zero mean and unit variance
    Vocabulary vocabulary;                        ///< empty for a classifier
    std::string language;                         ///< whose adapters it has; empty without such a name
    double varianceEpsilon = kHfVarianceEpsilon;  ///< for normalising; not saved

    /// Reads the config and the preprocessor's settings. The vocabulary is the caller's to choose.
    static ModelDescription load(const fs::path& modelFolder);

    void save(const fs::path& modelFolder) const;

    static void fields(auto& self, auto visit) {
        visit("config", self.config);
        visit("do_normalize", self.normalisesAudio);
        visit("vocabulary", self.vocabulary);
        visit("language", self.language);
        visit("variance_epsilon", self.varianceEpsilon);
    }
};

/// Moves a model's files into a folder that has other content too, over those of any earlier model.
void moveModelFiles(const fs::path& staged, const fs::path& folder);

}  // namespace wavtune::speech
