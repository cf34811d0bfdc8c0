#include "core/speech/w2v_bert/w2v_bert.h"

#include "core/speech/network/config_reader.h"
#include "core/speech/w2v_bert/filter_banks.h"
#include "core/speech/w2v_bert/layout.h"

namespace wavtune::speech {

W2vBert::W2vBert(const ConfigReader& read, ModelConfig& config)
    : leftDistance(read.size("left_max_position_embeddings", 64, 0)),
      rightDistance(read.size("right_max_position_embeddings", 8, 0)),
      depthwiseKernel(read.size("conv_depthwise_kernel_size", 31)) {
    config.featureSize = filter_banks::kStacked * filter_banks::kBins;
    config.convDropout = read.dropout("conformer_conv_dropout", 0.1);
    read.require(read.size("feature_projection_input_dim", config.featureSize) == config.featureSize,
                 "feature_projection_input_dim", std::to_string(config.featureSize));
    read.require(read.get("position_embeddings_type", "relative_key") == "relative_key",
                 "position_embeddings_type", "relative_key");
    if (!read.flag("add_adapter", false)) {
        return;
    }
    read.require(!config.task->poolsFrames, "add_adapter", "false for a classifier");
    read.require(!read.flag("use_intermediate_ffn_before_adapter", false),
                 "use_intermediate_ffn_before_adapter", "false");
    adapterLayers = read.size("num_adapter_layers", 1, 1, 4);
    adapterWindows = {read.size("adapter_kernel_size", 3), read.size("adapter_stride", 2, 1, 8)};
    // HF pads by half the stride, but counts the frames as if by half the kernel.
    read.require(adapterWindows.padding() == adapterWindows.stride / 2, "adapter_kernel_size",
                 fmt::format("{} for that \"adapter_stride\"", adapterWindows.stride / 2 * 2 + 1));
    adapterActivation = read.activation("adapter_act");
    config.outputSize = read.size("output_hidden_size", config.hiddenSize);
    read.require(config.outputSize % config.heads == 0, "num_attention_heads",
                 "a divisor of \"output_hidden_size\"");
}

int64_t W2vBert::framesOf(int64_t samples) const {
    int64_t frames = encoderFramesOf(samples);
    for (int64_t layer = 0; layer < adapterLayers; ++layer) {
        frames = adapterWindows.countIn(frames);
    }
    return frames;
}

int64_t W2vBert::samplesOf(int64_t frames) const {
    for (int64_t layer = 0; layer < adapterLayers; ++layer) {
        frames = std::max<int64_t>(1, (frames - 1) * adapterWindows.stride + adapterWindows.kernel % 2);
    }
    return filter_banks::kWindow + (frames * filter_banks::kStacked - 1) * filter_banks::kShift;
}

int64_t W2vBert::hop() const {
    int64_t samples = encoderHop();
    for (int64_t layer = 0; layer < adapterLayers; ++layer) {
        samples *= adapterWindows.stride;
    }
    return samples;
}

int64_t W2vBert::encoderFramesOf(int64_t samples) const {
    return filter_banks::windowsOf(samples) / filter_banks::kStacked;
}

int64_t W2vBert::encoderHop() const {
    return filter_banks::kStacked * filter_banks::kShift;
}

std::vector<float> W2vBert::featuresOf(std::span<const float> samples) const {
    return filter_banks::compute(samples);
}

Json W2vBert::preprocessorKeys(const ModelConfig& /*config*/) const {
    return {{"feature_extractor_type", "SeamlessM4TFeatureExtractor"},
            {"processor_class", "Wav2Vec2BertProcessor"},
            {"feature_size", filter_banks::kBins},
            {"num_mel_bins", filter_banks::kBins},
            {"stride", filter_banks::kStacked},
            {"padding_value", 1},
            {"return_attention_mask", true}};
}

std::shared_ptr<const Architecture> readW2vBert(const ConfigReader& read, ModelConfig& config) {
    return std::make_shared<W2vBert>(read, config);
}

Json w2vBertDefaults() {
    return {{"hidden_size", 1024},        {"num_hidden_layers", 24}, {"num_attention_heads", 16},
            {"intermediate_size", 4096},  {"hidden_act", "swish"},   {"adapter_act", "relu"},
            {"hidden_dropout", 0},        {"activation_dropout", 0}, {"attention_dropout", 0},
            {"classifier_proj_size", 768}};
}

std::vector<BlockLayout> W2vBert::layOutEncoder(const ModelConfig& config) const {
    return layOutW2vBert(config);
}

HfPlace W2vBert::hfPlaceOf(const BlockLayout& block, const TensorLayout& tensor) const {
    return hfPlaceInW2vBert(block, tensor);
}

BlockBytes W2vBert::activationBytes(const ModelConfig& config, const BlockLayout& block, bool isTrained,
                                    const MicroBatchShape& microBatch) const {
    return w2vBertActivationBytes(config, block, isTrained, microBatch);
}

}  // namespace wavtune::speech
