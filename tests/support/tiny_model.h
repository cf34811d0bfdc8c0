#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/speech/weights/weight_store.h"
#include "tests/support/layers.h"

namespace wavtune::test {

enum class ModelStyle { GroupNorm, LayerNorm, Conformer };

/// A wav2vec2 of some thousand weights with the real conv geometry, and no dropout, masks or LayerDrop.
Json tinyConfig(ModelStyle style);

/// The blank, three special tokens, the delimiter and A to Z: as many classes as tinyConfig has.
void writeTinyVocabulary(const fs::path& modelFolder);

/// A whole model folder with seeded random weights.
void writeTinyModel(const fs::path& modelFolder, const Json& config);

struct SpokenText {
    fs::path audio;
    std::string text;
};

/// Stands in for speech: a noisy tone for each letter.
std::vector<float> speak(const std::string& text, int64_t samples);

/// Writes `count` clips of unequal length, and returns the path of their JSON-lines manifest.
fs::path writeTinyCorpus(const fs::path& folder, int count);

fs::path writeManifest(const fs::path& file, const std::vector<SpokenText>& rows);

struct StoredTensor {
    Shape shape;
    std::vector<float> values;

    bool operator==(const StoredTensor&) const = default;
};
using Tensors = std::map<std::string, StoredTensor>;

Tensors readTensors(const fs::path& file);
void writeTensors(const fs::path& file, const Tensors& tensors);

/// Empty if |actual - expected| <= tolerance * |expected| + 1e-7 in the L2 norm; else the two figures.
std::string normMismatch(std::span<const float> actual, std::span<const float> expected,
                         double tolerance = 1e-4);

/// Its true gradient is zero.
inline bool isKeyBias(std::string_view tensor) {
    return tensor.ends_with("k_proj.bias") || tensor.ends_with("linear_k.bias");
}

/// The same for each tensor of two models, less the keys' bias: its true gradient is zero, and Adam turns the
/// rounding noise that it gets instead into steps of full size.
std::string weightMismatch(const Tensors& actual, const Tensors& expected, double tolerance = 1e-4);

}  // namespace wavtune::test
