#pragma once

#include "core/speech/network/architecture.h"

namespace wavtune::speech {

/// The encoder of w2v-BERT 2.0: filter banks, a projection, Conformer layers and, with `add_adapter`, layers
/// that halve the frame rate.
class W2vBert : public Architecture {
public:
    W2vBert(const ConfigReader& read, ModelConfig& config);

    int64_t framesOf(int64_t samples) const override;
    int64_t samplesOf(int64_t frames) const override;
    int64_t hop() const override;
    int64_t encoderFramesOf(int64_t samples) const override;
    int64_t encoderHop() const override;
    std::vector<float> featuresOf(std::span<const float> samples) const override;
    Json preprocessorKeys(const ModelConfig& config) const override;
    int64_t frontEndKey() const override { return 0; }
    std::vector<BlockLayout> layOutEncoder(const ModelConfig& config) const override;
    std::vector<graph::Value> describeEncoder(const ModelConfig& config,
                                              graph::Builder& builder) const override;
    HfPlace hfPlaceOf(const BlockLayout& block, const TensorLayout& tensor) const override;
    BlockBytes activationBytes(const ModelConfig& config, const BlockLayout& block, bool isTrained,
                               const MicroBatchShape& microBatch) const override;
    int64_t derivedWeightCount(const ModelConfig& /*config*/) const override { return 0; }

    // Keys that are further from their query, in frames, share the outermost embedding.
    int64_t leftDistance;
    int64_t rightDistance;
    int64_t depthwiseKernel;

    int64_t adapterLayers = 0;
    Windows adapterWindows;
    Activation adapterActivation = Activation::Relu;
};

std::shared_ptr<const Architecture> readW2vBert(const ConfigReader& read, ModelConfig& config);
Json w2vBertDefaults();

/// Throws std::bad_cast for another family.
inline const W2vBert& w2vBertOf(const ModelConfig& config) {
    return dynamic_cast<const W2vBert&>(*config.architecture);
}

}  // namespace wavtune::speech
