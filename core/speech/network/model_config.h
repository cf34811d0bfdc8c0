#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/config/tasks.h"

namespace wavtune::speech {

enum class Activation { Gelu, GeluTanh, Relu, Silu };

struct ConvLayer {
    int64_t channels;
    int64_t kernel;
    int64_t stride;
};

/// The frames that a convolution over one clip takes in. Zeros pad the clip on both sides.
struct Windows {
    int64_t kernel = 1;
    int64_t stride = 1;

    int64_t padding() const { return kernel / 2; }
    int64_t countIn(int64_t frames) const {
        return frames == 0 ? 0 : (frames + 2 * padding() - kernel) / stride + 1;
    }
};

/// SpecAugment along one axis.
struct MaskSettings {
    double probability = 0;
    int64_t length = 10;
    int64_t minSpans = 0;
};

class Architecture;
class ConfigReader;
struct ModelConfig;

/// One value of HF's `model_type`.
struct ModelFamily {
    std::string_view type;
    std::string_view prefix;     ///< of the encoder's tensors
    std::string_view className;  ///< as in "HubertForCTC"
    /// Reads the family's own keys. `config` has the transformer's sizes by then.
    std::shared_ptr<const Architecture> (*read)(const ConfigReader& reader, ModelConfig& config);
    Json defaults = Json::object();  ///< those of HF's that differ from wav2vec2's
};

/// core/speech/families.cpp lists them.
std::span<const ModelFamily> modelFamilies();

/// Keys that a job adds to its copy of the config. They begin alike, and are never saved.
inline constexpr std::string_view kOwnKeyPrefix = "wavtune_";
inline constexpr const char* kLowRankKey = "wavtune_lora_rank";
inline constexpr const char* kLowRankAlphaKey = "wavtune_lora_alpha";
inline constexpr const char* kLabelSmoothingKey = "wavtune_label_smoothing";
inline constexpr const char* kSteadyLayersKey = "wavtune_steady_layers";
inline constexpr const char* kFavouredClassKey = "wavtune_favoured_class";

/// Saved with the model, as its head depends on it. HF has no such head.
inline constexpr const char* kConvHeadKey = "conv_head_size";

/// What an HF `config.json` says that every family has. The rest is in `architecture`.
struct ModelConfig {
    /// Missing keys take HF's defaults. Throws InputError, naming `origin`, for what cannot be built.
    ModelConfig(const Json& config, const std::string& origin);

    // See Architecture.
    int64_t framesOf(int64_t samples) const;
    int64_t samplesOf(int64_t frames) const;
    int64_t hop() const;

    bool masks() const { return timeMask.probability > 0 || featureMask.probability > 0; }
    std::string encoderPrefix() const { return std::string(family.prefix) + "."; }
    /// Else the loader computes filter banks.
    bool takesSamples() const { return !convLayers.empty(); }
    /// Whether the blocks up to the last layer give other results in training than in evaluation.
    bool isEncoderRandom() const;
    /// With adapters, the encoder's final norm is a block of its own instead.
    bool headHasFinalNorm() const { return normFirst && adapterSize == 0; }

    const config::Task* task;
    ModelFamily family;
    std::shared_ptr<const Architecture> architecture;

    int64_t hiddenSize;
    int64_t layers;
    int64_t heads;
    int64_t intermediateSize;
    double normEpsilon;
    Activation activation;

    // The family sets these, since batching, the planner and the heads depend on them.
    /// The conv encoder's layers, if there is one.
    std::vector<ConvLayer> convLayers;
    int64_t featureSize = 0;  ///< of the projection's input
    int64_t outputSize = 0;   ///< of the head's input
    /// Pre-norm: each layer normalises its branches' inputs, and the encoder ends in a norm.
    bool normFirst = false;
    int64_t distanceBuckets = 0;   ///< of the relative position bias; 0 without one
    int64_t bucketedDistance = 0;  ///< frames that are further apart share the last bucket
    int64_t adapterSize = 0;       ///< of each layer's adapter, as in MMS; 0 without them

    int64_t lowRank = 0;      ///< LoRA's rank; 0 without LoRA
    double lowRankScale = 0;  ///< LoRA's alpha over its rank

    /// So many of the lowest layers, and all below them, run in training as they do in evaluation.
    int64_t steadyLayers = 0;

    int64_t classes;
    int64_t convHeadSize = 0;    ///< 0 for HF's linear head
    int64_t favouredClass = -1;  ///< starts as the likeliest, if its row of the head is new
    // Only a classifier has these.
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
    double convDropout = 0;  ///< of a Conformer's convolution module
    double finalDropout;
    double layerDrop;
    MaskSettings timeMask;
    MaskSettings featureMask;
};

}  // namespace wavtune::speech
