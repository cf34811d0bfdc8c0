#pragma once

#include <array>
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

/// Models that share wav2vec2's encoder.
struct ModelFamily {
    std::string_view type;       ///< HF's `model_type`, and the prefix of the encoder's tensors
    std::string_view className;  ///< as in "HubertForCTC"
};

inline constexpr std::array kModelFamilies = {ModelFamily{"wav2vec2", "Wav2Vec2"},
                                              ModelFamily{"hubert", "Hubert"}, ModelFamily{"wavlm", "WavLM"}};

/// Keys that a job adds to its copy of the config. They begin alike, and are never saved.
inline constexpr std::string_view kOwnKeyPrefix = "wavtune_";
inline constexpr const char* kLowRankKey = "wavtune_lora_rank";
inline constexpr const char* kLowRankAlphaKey = "wavtune_lora_alpha";
inline constexpr const char* kLabelSmoothingKey = "wavtune_label_smoothing";

/// Whether a config's `architectures` name a classifier.
bool describesClassifier(const Json& config);

/// What an HF `config.json` says about a network.
struct ModelConfig {
    /// Missing keys take HF's defaults. Throws InputError, naming `origin`, for what cannot be built.
    ModelConfig(const Json& config, const std::string& origin);

    /// The frames that the conv encoder makes of a clip; 0 if it is too short for one.
    int64_t framesOf(int64_t samples) const;
    /// The samples between two frames.
    int64_t hop() const;
    /// The samples that one frame sees.
    int64_t receptiveField() const;
    /// The fewest samples that give so many frames.
    int64_t samplesOf(int64_t frames) const { return (frames - 1) * hop() + receptiveField(); }
    bool masks() const { return timeMask.probability > 0 || featureMask.probability > 0; }
    bool classifies() const { return !classNames.empty(); }
    std::string encoderPrefix() const { return std::string(family.type) + "."; }
    /// The linear layer that has a row for each class.
    std::string headName() const { return classifies() ? "classifier" : "lm_head"; }

    ModelFamily family;

    std::vector<ConvLayer> convLayers;
    bool convBias;
    bool convLayerNorm;  ///< a layer norm after each conv; else a group norm after the first
    Activation convActivation;

    bool normalisesFeatures = true;  ///< before the projection; some HuBERTs do not

    int64_t hiddenSize;
    int64_t layers;
    int64_t heads;
    int64_t intermediateSize;
    int64_t positionKernel;
    int64_t positionGroups;
    bool normFirst;  ///< HF's "stable layer norm": norms come before their blocks, and one before the head
    double normEpsilon;
    Activation activation;

    int64_t distanceBuckets = 0;   ///< of WavLM's position bias; 0 without one
    int64_t bucketedDistance = 0;  ///< frames that are further apart share the last bucket
    int64_t adapterSize = 0;       ///< of MMS's adapters; 0 without them
    int64_t lowRank = 0;           ///< of LoRA's changes to the layers; 0 without them
    double lowRankScale = 0;

    int64_t classes;
    // A classifier's.
    std::vector<std::string> classNames;
    int64_t classifierProjSize = 0;
    bool mixesLayers = false;
    bool skipsFinalNorm = false;  ///< the mix takes the last layer's output as it is
    double labelSmoothing = 0;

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
