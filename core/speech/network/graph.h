#pragma once

#include <cstdint>
#include <functional>
#include <variant>
#include <vector>

#include "core/speech/network/model_config.h"

/// A network's forward pass for one clip, with its weights. Each family describes itself as such a graph;
/// `model/inference/` runs it, and `core/speech/modules/onnx/` writes it as ONNX. Every value is a matrix of
/// floats, [frames, width].
namespace wavtune::speech::graph {

/// The place of the node that gives it.
using Value = size_t;
using Floats = std::vector<float>;

/// The samples as [samples, 1], or what Architecture::featuresOf gives.
struct Input {};

/// Which frames each output frame takes. Zeros pad the clip.
struct Taps {
    int64_t kernel = 1;
    int64_t stride = 1;
    int64_t before = 0;
    int64_t after = 0;

    int64_t countIn(int64_t frames) const { return (before + frames + after - kernel) / stride + 1; }
};

/// A convolution over the frames. With one tap it is a linear layer.
struct Conv {
    Taps taps;
    int64_t groups = 1;  ///< more than one only with a stride of 1
    /// Reads [outputs, kernel, inputs of a group], so that a model is never in memory twice.
    std::function<Floats()> weight;
    Floats bias;  ///< empty for none
    /// It stays in fp32 at any precision, being too small to gain or too delicate.
    bool isExact = false;
};

/// To zero mean and unit variance, and then times `weight` plus `bias`.
struct Norm {
    Floats weight;
    Floats bias;
    double epsilon = 0;
};
/// Of each frame.
struct LayerNorm : Norm {};
/// Of each channel, over the clip.
struct ClipNorm : Norm {};

/// A frame's first half times the sigmoid of its second.
struct Glu {};

/// Of the inputs, each times its factor.
struct Sum {
    Floats factors;
};

/// One frame: the mean of all.
struct Mean {};

/// Self-attention. Its input has Q, K and V side by side, and Q is scaled already.
///
/// A query's score for the key `d` frames later may gain a term from row `left + d` of a table, or from the
/// first or last row for a key beyond those.
struct Attention {
    int64_t heads = 1;
    int64_t left = 0;
    /// w2v-BERT's table, [distances, head size]. The term is a row's product with the query.
    Floats embeddings;
    /// WavLM's table, [heads, distances]. The term is an entry times `a * (b * gateScale - 1) + 2`, where
    /// `a` and `b` are the sigmoids of a second input, [frames, heads, 2].
    Floats biases;
    Floats gateScales;  ///< [heads]
};

struct Node {
    std::variant<Input, Conv, LayerNorm, ClipNorm, Activation, Glu, Sum, Mean, Attention> operation;
    std::vector<Value> inputs;
    int64_t width = 0;
};

/// The first node is the input, and the last gives the logits. No node comes before one of its inputs.
using Graph = std::vector<Node>;

/// Swaps the last two axes of [any number, rows, columns].
inline Floats transposed(const Floats& values, int64_t rows, int64_t columns) {
    Floats result(values.size());
    for (int64_t start = 0; start < std::ssize(values); start += rows * columns) {
        for (int64_t column = 0; column < columns; ++column) {
            for (int64_t row = 0; row < rows; ++row) {
                result[start + column * rows + row] = values[start + row * columns + column];
            }
        }
    }
    return result;
}

}  // namespace wavtune::speech::graph
