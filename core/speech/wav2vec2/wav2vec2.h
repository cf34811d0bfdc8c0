#pragma once

#include "core/speech/network/architecture.h"

namespace wavtune::speech {

/// The encoder of wav2vec2, HuBERT and WavLM: convolutions over the samples, a projection with a positional
/// conv, and transformer layers.
class Wav2Vec2 : public Architecture {
public:
    Wav2Vec2(const ConfigReader& read, ModelConfig& config);

    int64_t framesOf(int64_t samples) const override;
    int64_t samplesOf(int64_t frames) const override { return (frames - 1) * hop_ + receptiveField_; }
    int64_t hop() const override { return hop_; }
    Json preprocessorKeys(const ModelConfig& config) const override;
    int64_t frontEndKey() const override { return static_cast<int64_t>(convActivation); }
    std::vector<BlockLayout> layOutEncoder(const ModelConfig& config) const override;
    std::vector<graph::Value> describeEncoder(const ModelConfig& config,
                                              graph::Builder& builder) const override;
    HfPlace hfPlaceOf(const BlockLayout& block, const TensorLayout& tensor) const override;
    BlockBytes activationBytes(const ModelConfig& config, const BlockLayout& block, bool isTrained,
                               const MicroBatchShape& microBatch) const override;
    int64_t derivedWeightCount(const ModelConfig& config) const override;

    bool convBias;
    bool convLayerNorm;  ///< a layer norm after each conv; else a group norm after the first
    Activation convActivation;
    bool normalisesFeatures = true;  ///< before the projection; some HuBERTs do not
    int64_t positionKernel;
    int64_t positionGroups;

private:
    // In samples.
    int64_t hop_ = 1;
    int64_t receptiveField_ = 1;
};

/// HF builds the norms of the conv encoder and of adapters with PyTorch's default, not with the config's
/// value.
inline constexpr double kDefaultNormEpsilon = 1e-5;

/// WavLM's bucket for each distance from `1 - longest` to `longest - 1` frames.
std::vector<int64_t> bucketsOfDistances(int64_t longest, const ModelConfig& config);

std::shared_ptr<const Architecture> readWav2Vec2(const ConfigReader& read, ModelConfig& config);

/// Throws std::bad_cast for another family.
inline const Wav2Vec2& wav2vec2Of(const ModelConfig& config) {
    return dynamic_cast<const Wav2Vec2&>(*config.architecture);
}

}  // namespace wavtune::speech
