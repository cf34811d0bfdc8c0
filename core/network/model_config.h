#pragma once

#include <cstdint>
#include <vector>

#include "core/base/json.h"

namespace wavtune {

enum class Activation { Gelu, GeluTanh, Relu, Silu };

struct ConvLayer {
    int64_t channels;
    int64_t kernel;
    int64_t stride;
};

/// SpecAugment along one axis.
struct MaskSettings {
    double probability = 0;
    int64_t length = 10;
    int64_t minSpans = 0;
};

/// What an HF `config.json` says about a wav2vec2 network.
struct ModelConfig {
    /// Missing keys take HF's defaults. Throws InputError, naming `origin`, for what cannot be built.
    ModelConfig(const Json& config, const std::string& origin);

    /// The frames that the conv encoder makes of a clip; 0 if it is too short for one.
    int64_t framesOf(int64_t samples) const;
    /// The samples between two frames.
    int64_t hop() const;
    /// The samples that one frame sees.
    int64_t receptiveField() const;
    bool masks() const { return timeMask.probability > 0 || featureMask.probability > 0; }

    std::vector<ConvLayer> convLayers;
    bool convBias;
    bool convLayerNorm;  ///< a layer norm after each conv; else a group norm after the first
    Activation convActivation;

    int64_t width;
    int64_t layers;
    int64_t heads;
    int64_t feedForwardWidth;
    int64_t positionKernel;
    int64_t positionGroups;
    bool normFirst;  ///< HF's "stable layer norm": norms come before their blocks, and one before the head
    double normEpsilon;
    Activation activation;

    int64_t classes;
    double initializerRange;

    double attentionDropout;
    double activationDropout;
    double hiddenDropout;
    double projectionDropout;
    double finalDropout;
    double layerDrop;
    MaskSettings timeMask;
    MaskSettings featureMask;
};

}  // namespace wavtune
