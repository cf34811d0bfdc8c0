#include "core/speech/network/model_config.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/error.h"

namespace wavtune {
namespace {

// Far above the largest published model, and low enough that no product of sizes overflows.
constexpr int64_t kMaxDimension = 1 << 18;
constexpr int64_t kMaxLayers = 1024;
constexpr int64_t kMaxConvLayers = 16;
constexpr int64_t kMaxHop = 1 << 16;

class ConfigReader {
public:
    ConfigReader(const Json& config, const std::string& origin) : config_(config), origin_(origin) {}

    Json get(const char* key, const Json& fallback) const {
        const auto found = config_.find(key);
        return found == config_.end() || found->is_null() ? fallback : *found;
    }

    void require(bool condition, const char* key, const std::string& expected) const {
        if (!condition) {
            throw InputError("{}: \"{}\" must be {}, not {:.80}", origin_, key, expected,
                             toLine(get(key, "missing")));
        }
    }

    int64_t size(const char* key, int64_t fallback, int64_t min = 1, int64_t max = kMaxDimension) const {
        const Json value = get(key, fallback);
        require(isWithin(value, min, max), key, fmt::format("a whole number from {} to {}", min, max));
        return value;
    }

    std::vector<int64_t> sizes(const char* key, const Json& fallback) const {
        const Json values = get(key, fallback);
        const auto valid = [](const Json& value) { return isWithin(value, 1, kMaxDimension); };
        require(values.is_array() && !values.empty() && std::ssize(values) <= kMaxConvLayers &&
                    std::all_of(values.begin(), values.end(), valid),
                key, fmt::format("a list of 1 to {} positive whole numbers", kMaxConvLayers));
        return values;
    }

    double fraction(const char* key, double fallback) const {
        const Json value = get(key, fallback);
        require(value.is_number() && value >= 0 && value <= 1, key, "a number from 0 to 1");
        return value;
    }

    double dropout(const char* key, double fallback) const {
        const double rate = fraction(key, fallback);
        require(rate < 1, key, "below 1");
        return rate;
    }

    bool flag(const char* key, bool fallback) const {
        const Json value = get(key, fallback);
        require(value.is_boolean(), key, "true or false");
        return value;
    }

    Activation activation(const char* key) const {
        const Json name = get(key, "gelu");
        if (name == "gelu_new" || name == "gelu_pytorch_tanh") {
            return Activation::GeluTanh;
        }
        if (name == "silu" || name == "swish") {
            return Activation::Silu;
        }
        require(name == "gelu" || name == "relu", key, "gelu, gelu_new, relu or silu");
        return name == "gelu" ? Activation::Gelu : Activation::Relu;
    }

private:
    static bool isWithin(const Json& value, int64_t min, int64_t max) {
        return value.is_number_integer() && value >= min && value <= max;
    }

    const Json& config_;
    const std::string& origin_;
};

std::vector<ConvLayer> readConvLayers(const ConfigReader& read) {
    const auto channels = read.sizes("conv_dim", {512, 512, 512, 512, 512, 512, 512});
    const auto kernels = read.sizes("conv_kernel", {10, 3, 3, 3, 3, 2, 2});
    const auto strides = read.sizes("conv_stride", {5, 2, 2, 2, 2, 2, 2});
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

ModelFamily readFamily(const ConfigReader& read) {
    const Json type = read.get("model_type", "wav2vec2");
    const auto* family =
        std::ranges::find_if(kModelFamilies, [&](const ModelFamily& one) { return type == one.type; });
    std::array<std::string_view, kModelFamilies.size()> types;
    std::ranges::transform(kModelFamilies, types.begin(), &ModelFamily::type);
    read.require(family != kModelFamilies.end(), "model_type",
                 fmt::format("one of {}", fmt::join(types, ", ")));
    return *family;
}

std::vector<std::string> readClassNames(const ConfigReader& read) {
    const Json names = read.get("id2label", Json::object());
    std::vector<std::string> inOrder(names.empty() ? read.size("num_labels", 2) : names.size());
    for (size_t id = 0; id < inOrder.size(); ++id) {
        const Json name = names.empty()       ? Json(fmt::format("LABEL_{}", id))
                          : names.is_object() ? names.value(std::to_string(id), Json())
                                              : Json();
        read.require(name.is_number() || (name.is_string() && !name.get_ref<const std::string&>().empty()),
                     "id2label", "a name for each id from 0 on");
        inOrder[id] = asText(name);
    }
    return inOrder;
}

void readLoraAndAdapters(const ConfigReader& read, ModelConfig& config) {
    read.require(!read.flag("add_adapter", false), "add_adapter",
                 "false (the convolutions that shorten the output are not supported)");
    read.require(!read.flag("conv_pos_batch_norm", false), "conv_pos_batch_norm",
                 "false (a batch norm would make a clip's result depend on its batch mates)");
    if (config.family.type == "hubert") {
        config.normalisesFeatures = read.flag("feat_proj_layer_norm", true);
    }
    if (config.family.type == "wavlm") {
        config.distanceBuckets = read.size("num_buckets", 320, 4);
        config.bucketedDistance = read.size("max_bucket_distance", 800, config.distanceBuckets / 4 + 1);
    } else if (config.normFirst) {  // HF builds no adapters into the others, whatever their config says.
        config.adapterSize = read.size("adapter_attn_dim", 0, 0);
    }
    config.lowRank = read.size(kLowRankKey, 0, 0);
    if (const Json alpha = read.get(kLowRankAlphaKey, 2 * config.lowRank); config.lowRank > 0) {
        read.require(alpha.is_number(), kLowRankAlphaKey, "a number");
        config.lowRankScale = alpha.get<double>() / static_cast<double>(config.lowRank);
    }
}

}  // namespace

bool describesClassifier(const Json& config) {
    const Json names = config.value("architectures", Json());
    return names.is_array() && std::any_of(names.begin(), names.end(), [](const Json& name) {
               return name.is_string() && name.get<std::string>().ends_with("ForSequenceClassification");
           });
}

ModelConfig::ModelConfig(const Json& config, const std::string& origin) {
    const ConfigReader read(config, origin);
    family = readFamily(read);
    convLayers = readConvLayers(read);
    convBias = read.flag("conv_bias", false);
    const Json convNorm = read.get("feat_extract_norm", "group");
    read.require(convNorm == "group" || convNorm == "layer", "feat_extract_norm", "group or layer");
    convLayerNorm = convNorm == "layer";
    convActivation = read.activation("feat_extract_activation");

    hiddenSize = read.size("hidden_size", 768);
    layers = read.size("num_hidden_layers", 12, 0, kMaxLayers);
    heads = read.size("num_attention_heads", 12);
    intermediateSize = read.size("intermediate_size", 3072);
    positionKernel = read.size("num_conv_pos_embeddings", 128);
    positionGroups = read.size("num_conv_pos_embedding_groups", 16);
    read.require(hiddenSize % heads == 0, "num_attention_heads", "a divisor of \"hidden_size\"");
    read.require(hiddenSize % positionGroups == 0, "num_conv_pos_embedding_groups",
                 "a divisor of \"hidden_size\"");
    normFirst = read.flag("do_stable_layer_norm", false);
    normEpsilon = read.fraction("layer_norm_eps", 1e-5);
    activation = read.activation("hidden_act");

    readLoraAndAdapters(read, *this);

    if (describesClassifier(config)) {
        classNames = readClassNames(read);
        classifierProjSize = read.size("classifier_proj_size", 256);
        mixesLayers = read.flag("use_weighted_layer_sum", false);
        skipsFinalNorm = mixesLayers && !read.flag("tie_last_hidden_states", false);
        labelSmoothing = read.fraction(kLabelSmoothingKey, 0);
    }
    classes = classifies() ? std::ssize(classNames) : read.size("vocab_size", 32);
    initializerRange = read.fraction("initializer_range", 0.02);

    attentionDropout = read.dropout("attention_dropout", 0.1);
    activationDropout = read.dropout("activation_dropout", 0.1);
    hiddenDropout = read.dropout("hidden_dropout", 0.1);
    projectionDropout = read.dropout("feat_proj_dropout", 0);
    finalDropout = read.dropout("final_dropout", 0.1);
    layerDrop = read.fraction("layerdrop", 0.1);
    timeMask = {read.fraction("mask_time_prob", 0.05), read.size("mask_time_length", 10),
                read.size("mask_time_min_masks", 2, 0)};
    featureMask = {read.fraction("mask_feature_prob", 0), read.size("mask_feature_length", 10),
                   read.size("mask_feature_min_masks", 0, 0)};
}

int64_t ModelConfig::framesOf(int64_t samples) const {
    return samples < receptiveField() ? 0 : (samples - receptiveField()) / hop() + 1;
}

int64_t ModelConfig::hop() const {
    int64_t samples = 1;
    for (const ConvLayer& layer : convLayers) {
        samples *= layer.stride;
    }
    return samples;
}

int64_t ModelConfig::receptiveField() const {
    int64_t samples = 1;
    int64_t spacing = 1;
    for (const ConvLayer& layer : convLayers) {
        samples += (layer.kernel - 1) * spacing;
        spacing *= layer.stride;
    }
    return samples;
}

}  // namespace wavtune
