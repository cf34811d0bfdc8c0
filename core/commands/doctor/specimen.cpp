#include "core/commands/doctor/specimen.h"

#include <cmath>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/speech/audio/audio.h"
#include "core/speech/audio/wav_writer.h"
#include "core/speech/network/layout.h"
#include "core/speech/network/model_description.h"
#include "core/speech/weights/safetensors.h"

namespace wavtune::commands {
namespace {

constexpr std::string_view kSpecimenLetters = "ABCDEFGH";

/// Scaled so that activations keep their size from layer to layer.
std::vector<float> specimenValues(const speech::TensorLayout& tensor) {
    Random random(RandomKey().named(tensor.name.c_str()));
    const bool isMatrix = tensor.shape.size() > 1;
    const double spread =
        isMatrix
            ? std::sqrt(12.0 * static_cast<double>(tensor.shape.front()) / static_cast<double>(tensor.size()))
            : 0.2;
    const double centre = tensor.name.ends_with("norm.weight") ? 1 : 0;
    std::vector<float> values(tensor.size());
    std::ranges::generate(values,
                          [&] { return static_cast<float>(centre + spread * (random.uniform() - 0.5)); });
    return values;
}

/// A noisy tone for each letter.
void writeSpecimenClip(const fs::path& file, const std::string& text, Random& random) {
    std::vector<float> samples;
    for (const char letter : text) {
        for (int64_t left = speech::kSampleRate / 10 + random.below(speech::kSampleRate / 10); left > 0;
             --left) {
            const double phase = 0.07 * (letter % 32) * static_cast<double>(left);
            samples.push_back(static_cast<float>(0.4 * std::sin(phase) + 0.2 * (random.uniform() - 0.5)));
        }
    }
    speech::WavWriter(file, speech::kSampleRate).append(samples);
}

}  // namespace

void writeSpecimenModel(const fs::path& folder, bool layerNorm) {
    Json ids = {{"<pad>", 0}, {"<s>", 1}, {"</s>", 2}, {"<unk>", 3}, {"|", 4}};
    for (const char letter : kSpecimenLetters) {
        ids.emplace(std::string(1, letter), ids.size());
    }
    Json config = Json::parse(R"({
        "model_type": "wav2vec2", "pad_token_id": 0, "hidden_size": 128, "num_hidden_layers": 3,
        "num_attention_heads": 2, "intermediate_size": 256, "conv_dim": [32, 32, 32, 32, 32, 32, 32],
        "num_conv_pos_embeddings": 16, "num_conv_pos_embedding_groups": 4, "attention_dropout": 0.0,
        "activation_dropout": 0.0, "hidden_dropout": 0.0, "final_dropout": 0.0, "feat_proj_dropout": 0.0,
        "layerdrop": 0.0, "mask_time_prob": 0.1, "mask_time_length": 3})");
    config.update({{"vocab_size", ids.size()},
                   {"feat_extract_norm", layerNorm ? "layer" : "group"},
                   {"do_stable_layer_norm", layerNorm},
                   {"conv_bias", layerNorm}});
    fs::create_directories(folder);
    writeJson(folder / "config.json", config);
    writeJson(folder / "vocab.json", ids);

    std::vector<float> values;
    std::vector<speech::TensorToWrite> tensors;
    for (const speech::BlockLayout& block :
         speech::layOutNetwork(speech::ModelConfig(config, "the self-test's model"))) {
        for (const speech::TensorLayout& tensor : block.tensors) {
            tensors.push_back({tensor.name, tensor.shape, [&values, tensor] {
                                   values = specimenValues(tensor);
                                   return std::span<const float>(values);
                               }});
        }
    }
    speech::writeSafetensors(folder / speech::kWeightsFile, tensors);
}

fs::path writeSpecimenClips(const fs::path& folder, int64_t count) {
    fs::create_directories(folder);
    Random random(RandomKey().named("clips"));
    std::vector<Json> rows;
    for (int64_t clip = 0; clip < count; ++clip) {
        std::string text(3 + random.below(6), ' ');
        std::ranges::generate(text, [&] { return kSpecimenLetters[random.below(kSpecimenLetters.size())]; });
        const fs::path file = folder / fmt::format("{}.wav", clip);
        writeSpecimenClip(file, text, random);
        rows.push_back({{"audio_filepath", file.string()}, {"text", text}});
    }
    writeJsonLines(folder / "clips.jsonl", rows);
    return folder / "clips.jsonl";
}

}  // namespace wavtune::commands
