#include "core/speech/wav2vec2/wav2vec2.h"

#include <cmath>
#include <utility>

#include "core/speech/network/config_reader.h"
#include "core/speech/wav2vec2/activation_bytes.h"
#include "core/speech/wav2vec2/layout.h"

namespace wavtune::speech {
namespace {

constexpr int64_t kMaxConvLayers = 16;
constexpr int64_t kMaxHop = 1 << 16;

std::vector<ConvLayer> readConvLayers(const ConfigReader& read) {
    const auto channels = read.sizes("conv_dim", {512, 512, 512, 512, 512, 512, 512}, kMaxConvLayers);
    const auto kernels = read.sizes("conv_kernel", {10, 3, 3, 3, 3, 2, 2}, kMaxConvLayers);
    const auto strides = read.sizes("conv_stride", {5, 2, 2, 2, 2, 2, 2}, kMaxConvLayers);
    read.require(kernels.size() == channels.size(), "conv_kernel", "as long as \"conv_dim\"");
    read.require(strides.size() == channels.size(), "conv_stride", "as long as \"conv_dim\"");
    std::vector<ConvLayer> layers;
    int64_t hop = 1;
    for (size_t i = 0; i < channels.size(); ++i) {
        hop *= strides[i];
        read.require(hop <= kMaxHop, "conv_stride", fmt::format("of a product up to {}", kMaxHop));
        layers.push_back({channels[i], kernels[i], strides[i]});
    }
    return layers;
}

}  // namespace

Wav2Vec2::Wav2Vec2(const ConfigReader& read, ModelConfig& config) {
    config.convLayers = readConvLayers(read);
    for (const ConvLayer& layer : config.convLayers) {
        receptiveField_ += (layer.kernel - 1) * hop_;
        hop_ *= layer.stride;
    }
    config.featureSize = config.convLayers.back().channels;
    convBias = read.flag("conv_bias", false);
    const Json convNorm = read.get("feat_extract_norm", "group");
    read.require(convNorm == "group" || convNorm == "layer", "feat_extract_norm", "group or layer");
    convLayerNorm = convNorm == "layer";
    convActivation = read.activation("feat_extract_activation");

    positionKernel = read.size("num_conv_pos_embeddings", 128);
    positionGroups = read.size("num_conv_pos_embedding_groups", 16);
    read.require(config.hiddenSize % positionGroups == 0, "num_conv_pos_embedding_groups",
                 "a divisor of \"hidden_size\"");
    config.normFirst = read.flag("do_stable_layer_norm", false);

    read.require(!read.flag("add_adapter", false), "add_adapter",
                 "false (only w2v-BERT can have that adapter)");
    read.require(!read.flag("conv_pos_batch_norm", false), "conv_pos_batch_norm",
                 "false (a batch norm would make a clip's result depend on its batch mates)");
    if (config.family.type == "hubert") {
        normalisesFeatures = read.flag("feat_proj_layer_norm", true);
    }
    if (config.family.type == "wavlm") {
        config.distanceBuckets = read.size("num_buckets", 320, 4);
        config.bucketedDistance = read.size("max_bucket_distance", 800, config.distanceBuckets / 4 + 1);
    } else if (config.normFirst) {  // HF builds no adapters into the others, whatever their config says.
        config.adapterSize = read.size("adapter_attn_dim", 0, 0);
    }
}

int64_t Wav2Vec2::framesOf(int64_t samples) const {
    return samples < receptiveField_ ? 0 : (samples - receptiveField_) / hop_ + 1;
}

Json Wav2Vec2::preprocessorKeys(const ModelConfig& config) const {
    return {{"feature_extractor_type", "Wav2Vec2FeatureExtractor"},
            {"processor_class", "Wav2Vec2Processor"},
            {"feature_size", 1},
            {"padding_value", 0.0},
            {"return_attention_mask", convLayerNorm || config.distanceBuckets > 0}};
}

std::vector<BlockLayout> Wav2Vec2::layOutEncoder(const ModelConfig& config) const {
    return layOutWav2Vec2(config);
}

HfPlace Wav2Vec2::hfPlaceOf(const BlockLayout& block, const TensorLayout& tensor) const {
    return hfPlaceInWav2Vec2(block, tensor);
}

BlockBytes Wav2Vec2::activationBytes(const ModelConfig& config, const BlockLayout& block, bool isTrained,
                                     const MicroBatchShape& microBatch) const {
    return wav2vec2ActivationBytes(config, block, isTrained, microBatch);
}

// The positional conv's filter after weight norm, and the conv encoder's weights as matrices.
int64_t Wav2Vec2::derivedWeightCount(const ModelConfig& config) const {
    int64_t count = config.hiddenSize * config.hiddenSize / positionGroups * positionKernel;
    for (int64_t inputs = 1; const ConvLayer& layer : config.convLayers) {
        count += layer.channels * layer.kernel * std::exchange(inputs, layer.channels);
    }
    return count;
}

// Half the buckets are for each direction. Near frames have one each; further ones share them by the
// logarithm.
std::vector<int64_t> bucketsOfDistances(int64_t longest, const ModelConfig& config) {
    const int64_t perSide = config.distanceBuckets / 2;
    const int64_t exact = perSide / 2;
    // In fp32 and in HF's order, so that a distance on the edge falls on the same side.
    const auto range = static_cast<float>(
        std::log(static_cast<double>(config.bucketedDistance) / static_cast<double>(exact)));
    std::vector<int64_t> buckets;
    for (int64_t distance = 1 - longest; distance < longest; ++distance) {
        int64_t bucket = std::abs(distance);
        if (bucket >= exact) {
            const float share = std::log(static_cast<float>(bucket) / static_cast<float>(exact)) / range;
            const float place = static_cast<float>(exact) + share * static_cast<float>(perSide - exact);
            bucket = std::min(perSide - 1, static_cast<int64_t>(place));
        }
        buckets.push_back(bucket + (distance > 0 ? perSide : 0));
    }
    return buckets;
}

std::shared_ptr<const Architecture> readWav2Vec2(const ConfigReader& read, ModelConfig& config) {
    return std::make_shared<Wav2Vec2>(read, config);
}

}  // namespace wavtune::speech
