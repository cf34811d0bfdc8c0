#include "tests/support/tiny_model.h"

#include <cmath>

#include <fmt/core.h>

#include "core/base/random.h"
#include "core/speech/network/layout.h"
#include "core/speech/weights/safetensors.h"
#include "tests/support/fixtures.h"

namespace wavtune::test {

Json tinyConfig(ModelStyle style) {
    Json config = Json::parse(R"({
        "model_type": "wav2vec2", "vocab_size": 31, "pad_token_id": 0, "hidden_size": 24, "num_hidden_layers": 3,
        "num_attention_heads": 2, "intermediate_size": 44, "conv_dim": [10, 12, 12, 12, 12, 12, 14],
        "num_conv_pos_embeddings": 16, "num_conv_pos_embedding_groups": 2, "attention_dropout": 0.0,
        "activation_dropout": 0.0, "hidden_dropout": 0.0, "final_dropout": 0.0, "layerdrop": 0.0,
        "mask_time_prob": 0.0, "mask_time_length": 3, "mask_feature_length": 4})");
    if (style == ModelStyle::LayerNorm) {
        config.update({{"feat_extract_norm", "layer"}, {"do_stable_layer_norm", true}, {"conv_bias", true}});
    }
    if (style == ModelStyle::Conformer) {
        config.update({{"model_type", "wav2vec2-bert"},
                       {"conformer_conv_dropout", 0.0},
                       {"conv_depthwise_kernel_size", 7},
                       {"left_max_position_embeddings", 12},
                       {"right_max_position_embeddings", 3}});
    }
    return config;
}

void writeTinyVocabulary(const fs::path& modelFolder) {
    Json ids = {{"<pad>", 0}, {"<s>", 1}, {"</s>", 2}, {"<unk>", 3}, {"|", 4}};
    for (char letter = 'A'; letter <= 'Z'; ++letter) {
        ids[std::string(1, letter)] = 5 + letter - 'A';
    }
    writeJson(modelFolder / "vocab.json", ids);
}

void writeTinyModel(const fs::path& modelFolder, const Json& config) {
    fs::create_directories(modelFolder);
    writeJson(modelFolder / "config.json", config);
    writeTinyVocabulary(modelFolder);
    Random random(RandomKey(1));
    Tensors tensors;
    for (const BlockLayout& block : layOutNetwork(ModelConfig(config, "the test's config"))) {
        for (const TensorLayout& tensor : block.tensors) {
            const double centre = tensor.name.ends_with("norm.weight") ? 1 : 0;
            std::vector<float> values(tensor.size());
            std::ranges::generate(
                values, [&] { return static_cast<float>(centre + 0.5 * (random.uniform() - 0.5)); });
            tensors[tensor.name] = {tensor.shape, values};
        }
    }
    writeTensors(modelFolder / "model.safetensors", tensors);
}

std::vector<float> speak(const std::string& text, int64_t samples) {
    Random random(RandomKey(samples).named(text.c_str()));
    std::vector<float> sound(samples);
    for (int64_t i = 0; i < samples; ++i) {
        const int letter = static_cast<unsigned char>(text[i * std::ssize(text) / samples]) % 32;
        sound[i] = static_cast<float>(0.4 * std::sin(0.05 * letter * static_cast<double>(i)) +
                                      0.1 * random.uniform());
    }
    return sound;
}

fs::path writeTinyCorpus(const fs::path& folder, int count) {
    const std::vector<std::string> words = {"cat", "book", "dog", "fish", "ant", "bee"};
    Random random(RandomKey(2));
    std::vector<SpokenText> rows;
    for (int i = 0; i < count; ++i) {
        std::string text = words[random.below(6)];
        for (int extra = 0; extra < i % 3; ++extra) {
            text += " " + words[random.below(6)];
        }
        rows.push_back({folder / fmt::format("clip{}.wav", i), text});
        writeAudio(rows.back().audio, speak(text, 1300 * std::ssize(text) + random.below(4000)));
    }
    return writeManifest(folder / "clips.jsonl", rows);
}

fs::path writeManifest(const fs::path& file, const std::vector<SpokenText>& rows) {
    std::string lines;
    for (const SpokenText& row : rows) {
        lines += toLine({{"audio_filepath", row.audio.string()}, {"text", row.text}}) + '\n';
    }
    writeFileAtomically(file, lines);
    return file;
}

Tensors readTensors(const fs::path& file) {
    const auto store = openWeightFile(file);
    Tensors tensors;
    for (const auto& [name, shape] : store->shapes()) {
        tensors[name] = {shape, std::vector<float>(TensorLayout{name, shape}.size())};
        store->read(name, tensors[name].values);
    }
    return tensors;
}

void writeTensors(const fs::path& file, const Tensors& tensors) {
    std::vector<TensorToWrite> list;
    for (const auto& entry : tensors) {
        list.push_back(
            {entry.first, entry.second.shape, [&entry] { return std::span(entry.second.values); }});
    }
    writeSafetensors(file, list);
}

std::string normMismatch(std::span<const float> actual, std::span<const float> expected, double tolerance) {
    if (actual.size() != expected.size() || expected.empty()) {
        return fmt::format("{} values against {}", actual.size(), expected.size());
    }
    double difference = 0;
    double norm = 0;
    for (size_t i = 0; i < actual.size(); ++i) {
        difference += std::pow(double{actual[i]} - expected[i], 2);
        norm += std::pow(expected[i], 2);
    }
    const bool close = std::sqrt(difference) <= tolerance * std::sqrt(norm) + 1e-7;
    return close ? ""
                 : fmt::format("off by {:.3g} in a norm of {:.3g}", std::sqrt(difference), std::sqrt(norm));
}

std::string weightMismatch(const Tensors& actual, const Tensors& expected, double tolerance) {
    std::string report = actual.size() == expected.size() ? "" : "the models have different tensors\n";
    for (const auto& [name, tensor] : expected) {
        const std::string fault = normMismatch(actual.at(name).values, tensor.values, tolerance);
        if (!fault.empty() && !isKeyBias(name)) {
            report += fmt::format("{}: {}\n", name, fault);
        }
    }
    return report;
}

}  // namespace wavtune::test
