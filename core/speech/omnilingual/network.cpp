#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/speech/omnilingual/omnilingual.h"
#include "core/speech/wav2vec2/layout.h"

namespace wavtune::speech::omnilingual {
namespace {

using Renaming = std::pair<std::string_view, std::string_view>;

/// The first that a name starts with applies. Transformers' names come first, and then fairseq2's.
constexpr auto kPrefixes = std::to_array<Renaming>(
    {{"subsampling.conv_layers.", "wav2vec2.feature_extractor.conv_layers."},
     {"subsampling.", "wav2vec2.feature_projection."},
     {"encode_positions.", "wav2vec2.encoder.pos_conv_embed."},
     {"layers.", "wav2vec2.encoder.layers."},
     {"layer_norm.", "wav2vec2.encoder.layer_norm."},
     {"ctc_head.", "lm_head."},
     {"encoder_frontend.feature_extractor.layers.", "wav2vec2.feature_extractor.conv_layers."},
     {"encoder_frontend.post_extract_layer_norm.", "wav2vec2.feature_projection.layer_norm."},
     {"encoder_frontend.model_dim_proj.", "wav2vec2.feature_projection.projection."},
     {"encoder_frontend.pos_encoder.", "wav2vec2.encoder.pos_conv_embed."},
     {"encoder.", "wav2vec2.encoder."},
     {"masker.temporal_mask_embed", "wav2vec2.masked_spec_embed"},
     {"final_proj.", "lm_head."}});

/// fairseq2's names within a layer.
constexpr auto kInfixes = std::to_array<Renaming>({{".self_attn_layer_norm.", ".layer_norm."},
                                                   {".self_attn.output_proj.", ".attention.out_proj."},
                                                   {".self_attn.", ".attention."},
                                                   {".ffn_layer_norm.", ".final_layer_norm."},
                                                   {".ffn.inner_proj.", ".feed_forward.intermediate_dense."},
                                                   {".ffn.output_proj.", ".feed_forward.output_dense."}});

const std::string kPositionWeight = "wav2vec2.encoder.pos_conv_embed.conv.weight";

std::string translatedName(std::string name) {
    for (const std::string_view wrapper : {"model.", "module.", "audio_tower."}) {
        name.erase(0, name.starts_with(wrapper) ? wrapper.size() : 0);
    }
    const auto* prefix =
        std::ranges::find_if(kPrefixes, [&](const Renaming& one) { return name.starts_with(one.first); });
    if (prefix != kPrefixes.end()) {
        name.replace(0, prefix->first.size(), prefix->second);
    }
    for (const auto& [theirs, ours] : kInfixes) {
        if (const size_t at = name.find(theirs); at != std::string::npos) {
            name.replace(at, theirs.size(), ours);
        }
    }
    return name;
}

/// Transformers' form has the positional conv's weight norm merged into the weight. This is its magnitude,
/// for the weight itself as the direction.
class PositionMagnitude : public WeightStore {
public:
    PositionMagnitude(std::shared_ptr<const WeightStore> store, std::string name)
        : store_(std::move(store)),
          name_(std::move(name)),
          shapes_{{name_, {1, 1, store_->shapes().at(name_).back()}}} {}

    const std::map<std::string, Shape>& shapes() const override { return shapes_; }

    void read(const std::string& /*name*/, std::span<float> values) const override {
        std::vector<float> weight(TensorLayout{name_, store_->shapes().at(name_)}.size());
        store_->read(name_, weight);
        std::vector<double> squares(values.size());
        for (size_t i = 0; i < weight.size(); ++i) {
            squares[i % squares.size()] += std::pow(weight[i], 2);
        }
        std::ranges::transform(squares, values.begin(),
                               [](double sum) { return static_cast<float>(std::sqrt(sum)); });
    }

private:
    std::shared_ptr<const WeightStore> store_;
    std::string name_;
    std::map<std::string, Shape> shapes_;
};

/// What all sizes share, with the regularisation of Meta's recipe.
Json sharedConfig() {
    return {{"model_type", "wav2vec2"},     {kConfigKey, true},          {"feat_extract_norm", "layer"},
            {"do_stable_layer_norm", true}, {"conv_bias", true},         {"hidden_size", 1024},
            {"num_hidden_layers", 24},      {"num_attention_heads", 16}, {"intermediate_size", 4096},
            {"attention_dropout", 0.0},     {"hidden_dropout", 0.0},     {"final_dropout", 0.0},
            {"mask_time_prob", 0.0},        {"pad_token_id", 0}};
}

}  // namespace

bool isMetaFile(const fs::path& place) {
    std::error_code ignored;
    return place.extension() == ".pt" && fs::is_regular_file(place, ignored);
}

bool isTransformersConfig(const Json& config) {
    const Json type = config.value("model_type", Json());
    return type == "omniasr_ctc" || type == "omniasr_audio";
}

Json translateConfig(const Json& config) {
    Json translated = sharedConfig();
    if (const Json encoder = config.value("audio_config", config); encoder.is_object()) {
        translated.update(encoder);
    }
    translated.erase("architectures");
    translated.update({{"model_type", "wav2vec2"},
                       {"feat_extract_activation", translated.value("hidden_act", Json("gelu"))},
                       {"vocab_size", config.value("vocab_size", Json(10'288))},
                       {"ctc_loss_reduction", config.value("ctc_loss_reduction", Json("mean"))}});
    return translated;
}

Json configOfMetaFile(const fs::path& file) {
    const std::unique_ptr<WeightStore> store = translateWeights(openWeightFile(file));
    const std::map<std::string, Shape>& shapes = store->shapes();
    const auto shapeOf = [&](const std::string& name, size_t dimensions) {
        const auto found = shapes.find(name);
        if (found == shapes.end() || found->second.size() != dimensions ||
            std::ranges::count(found->second, 0) > 0) {
            throw InputError(
                "{} is not an Omnilingual CTC or W2V model in fairseq2's form; for any other model, give the "
                "folder that holds its config.json",
                file.string());
        }
        return found->second;
    };
    const auto layerWeight = [](int64_t layer) {
        return fmt::format("wav2vec2.{}{}.{}.weight", kLayerPrefix, layer, wav2vec2::kIntermediate);
    };
    const auto convWeight = [](size_t layer) {
        return fmt::format("wav2vec2.{}{}{}", wav2vec2::kConvPrefix, layer, wav2vec2::kConvWeight);
    };
    Json config = sharedConfig();
    int64_t layers = 0;
    while (shapes.contains(layerWeight(layers))) {
        ++layers;
    }
    for (size_t layer = 0; shapes.contains(convWeight(layer)); ++layer) {
        config["conv_dim"].push_back(shapeOf(convWeight(layer), 3)[0]);
    }
    const Shape position = shapeOf(kPositionWeight + "_v", 3);
    config.update({{"hidden_size", position[0]},
                   {"num_conv_pos_embedding_groups", position[0] / position[1]},
                   {"num_conv_pos_embeddings", position[2]},
                   {"num_hidden_layers", layers},
                   {"intermediate_size", shapeOf(layerWeight(0), 2)[0]}});
    return config;
}

std::unique_ptr<WeightStore> translateWeights(std::unique_ptr<WeightStore> store) {
    const std::shared_ptr<const WeightStore> theirs = std::move(store);
    // In a W2V model, which has a quantizer, `final_proj` is no CTC head.
    const bool isPretraining = std::ranges::any_of(theirs->shapes(), [](const auto& tensor) {
        return translatedName(tensor.first).starts_with("quantizer.");
    });
    auto ours = std::make_unique<WeightView>();
    for (const auto& [name, shape] : theirs->shapes()) {
        const std::string translated = translatedName(name);
        if (translated == kPositionWeight && !shape.empty()) {
            ours->add(translated + "_v", theirs, name);
            ours->add(translated + "_g", std::make_shared<PositionMagnitude>(theirs, name), name);
        } else if (!isPretraining || !translated.starts_with(config::kCtcLinear)) {
            ours->add(translated, theirs, name);
        }
    }
    return ours;
}

}  // namespace wavtune::speech::omnilingual
