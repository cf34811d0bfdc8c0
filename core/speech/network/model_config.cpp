#include "core/speech/network/model_config.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/speech/network/config_reader.h"

namespace wavtune::speech {
namespace {

constexpr int64_t kMaxLayers = 1024;

ModelFamily readFamily(const ConfigReader& read) {
    const Json type = read.get("model_type", "wav2vec2");
    const std::span families = modelFamilies();
    const auto family =
        std::ranges::find_if(families, [&](const ModelFamily& one) { return type == one.type; });
    std::vector<std::string_view> types(families.size());
    std::ranges::transform(families, types.begin(), &ModelFamily::type);
    read.require(family != families.end(), "model_type", fmt::format("one of {}", fmt::join(types, ", ")));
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

void readLora(const ConfigReader& read, ModelConfig& config) {
    config.lowRank = read.size(kLowRankKey, 0, 0);
    if (const Json alpha = read.get(kLowRankAlphaKey, 2 * config.lowRank); config.lowRank > 0) {
        read.require(alpha.is_number(), kLowRankAlphaKey, "a number");
        config.lowRankScale = alpha.get<double>() / static_cast<double>(config.lowRank);
    }
}

}  // namespace

ModelConfig::ModelConfig(const Json& config, const std::string& origin) : task(&config::taskOfModel(config)) {
    family = readFamily({config, origin});
    Json completed = family.defaults;
    completed.update(config);
    const ConfigReader read(completed, origin);

    outputSize = hiddenSize = read.size("hidden_size", 768);
    layers = read.size("num_hidden_layers", 12, 0, kMaxLayers);
    heads = read.size("num_attention_heads", 12);
    intermediateSize = read.size("intermediate_size", 3072);
    read.require(hiddenSize % heads == 0, "num_attention_heads", "a divisor of \"hidden_size\"");
    normEpsilon = read.fraction("layer_norm_eps", 1e-5);
    activation = read.activation("hidden_act");

    architecture = family.read(read, *this);
    readLora(read, *this);

    if (task->target == config::Target::Label) {
        classNames = readClassNames(read);
        classifierProjSize = read.size("classifier_proj_size", 256);
        mixesLayers = read.flag("use_weighted_layer_sum", false);
        skipsFinalNorm = mixesLayers && !read.flag("tie_last_hidden_states", false);
        labelSmoothing = read.fraction(kLabelSmoothingKey, 0);
    }
    classes = classNames.empty() ? read.size("vocab_size", 32) : std::ssize(classNames);
    convHeadSize = task->poolsFrames ? 0 : read.size(kConvHeadKey, 0, 0);
    favouredClass = read.size(kFavouredClassKey, -1, -1, classes);
    steadyLayers = read.size(kSteadyLayersKey, 0, 0);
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

bool ModelConfig::isEncoderRandom() const {
    return masks() || std::max({attentionDropout, activationDropout, hiddenDropout, projectionDropout,
                                convDropout, layerDrop}) > 0;
}

int64_t ModelConfig::framesOf(int64_t samples) const {
    return architecture->framesOf(samples);
}

int64_t ModelConfig::samplesOf(int64_t frames) const {
    return architecture->samplesOf(frames);
}

int64_t ModelConfig::hop() const {
    return architecture->hop();
}

}  // namespace wavtune::speech
