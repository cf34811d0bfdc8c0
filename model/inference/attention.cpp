#include "model/inference/attention.h"

#include <cmath>

#include "core/base/parallel.h"
#include "model/inference/product.h"

namespace wavtune::inference {
namespace {

/// Queries whose scores are held at once.
constexpr int64_t kQueryBlock = 96;
/// Keys are padded to a multiple of this, so that few kernels serve all lengths.
constexpr int64_t kKeyStep = 32;

/// Adds `factor` times each key's entry of a table by distance. `firstKey` is that of the first entry.
void addByDistance(std::span<float> scores, int64_t firstKey, std::span<const float> table, float factor) {
    const int64_t begin = std::clamp<int64_t>(firstKey, 0, std::ssize(scores));
    const int64_t end = std::clamp<int64_t>(firstKey + std::ssize(table), 0, std::ssize(scores));
    const auto shift = [factor](std::span<float> part, float entry) {
        std::ranges::transform(part, part.begin(), std::bind_front(std::plus(), factor * entry));
    };
    shift(scores.first(begin), table.front());
    simd::scaleAdd(factor, &table[begin - firstKey], &scores[begin], &scores[begin], end - begin);
    shift(scores.subspan(end), table.back());
}

float gateOf(const float* logits, float scale) {
    const auto sigmoid = [](float logit) { return 1 / (1 + std::exp(-logit)); };
    return sigmoid(logits[0]) * (sigmoid(logits[1]) * scale - 1) + 2;
}

/// [rows, size]: so many columns of `matrix`, and then rows of zeros.
std::vector<float> columnsOf(const Matrix& matrix, int64_t first, int64_t size, int64_t rows) {
    std::vector<float> part(rows * size);
    for (int64_t frame = 0; frame < matrix.frames; ++frame) {
        std::copy_n(matrix.row(frame) + first, size, &part[frame * size]);
    }
    return part;
}

/// What all keys share adds the same to all of a query's scores, and would only use up bits.
void centre(std::span<float> keys, int64_t size) {
    const float share = -static_cast<float>(size) / static_cast<float>(keys.size());
    std::vector<float> shift(size);
    for (size_t start = 0; start < keys.size(); start += size) {
        simd::scaleAdd(share, &keys[start], shift.data(), shift.data(), size);
    }
    for (size_t start = 0; start < keys.size(); start += size) {
        simd::add(&keys[start], shift.data(), &keys[start], size);
    }
}

void attendWithHead(int64_t head, const speech::graph::Attention& attention, const Matrix& qkv,
                    const Matrix* gates, config::Precision precision, const Matrix& output) {
    const int64_t frames = qkv.frames;
    const int64_t size = output.width / attention.heads;
    const int64_t padded = roundUp(frames, kKeyStep);

    // The embeddings follow the keys, so that one product has a query's terms for both.
    const int64_t embeddings = std::ssize(attention.embeddings) / size;
    const int64_t keyRows = padded + roundUp(embeddings, simd::kRowPadding);
    std::vector<float> keys = columnsOf(qkv, output.width + head * size, size, keyRows);
    centre(std::span(keys).first(frames * size), size);
    std::ranges::copy(attention.embeddings, keys.begin() + padded * size);
    const PackedWeights packedKeys({precision, size, keyRows}, keys);
    // Eight bits would round the many small weights of a long clip to zero.
    const PackedWeights packedValues = PackedWeights::ofTransposed(
        {precision == config::Precision::Int8 ? config::Precision::Fp32 : precision, padded, size},
        columnsOf(qkv, 2 * output.width + head * size, size, padded));
    const size_t distances = attention.biases.size() / attention.heads;
    const std::span biases = std::span(attention.biases).subspan(head * distances, distances);

    Product scoring(packedKeys, kQueryBlock);
    Product mixing(packedValues, kQueryBlock);
    for (int64_t first = 0; first < frames; first += kQueryBlock) {
        const int64_t rows = std::min(kQueryBlock, frames - first);
        for (int64_t row = 0; row < rows; ++row) {
            scoring.setRow(row, qkv.row(first + row) + head * size);
        }
        scoring.run(rows);
        for (int64_t row = 0; row < rows; ++row) {
            const std::span<float> scores(scoring.row(row), frames);
            const int64_t firstKey = first + row - attention.left;
            if (embeddings > 0) {
                addByDistance(scores, firstKey, std::span(scores.data() + padded, embeddings), 1);
            } else if (gates != nullptr) {
                addByDistance(scores, firstKey, biases,
                              gateOf(gates->row(first + row) + 2 * head, attention.gateScales[head]));
            }
            simd::attentionWeights(scores.data(), frames, {.scale = 1});
            mixing.setRow(row, scores.data());
        }
        mixing.run(rows);
        for (int64_t row = 0; row < rows; ++row) {
            std::copy_n(mixing.row(row), size, output.row(first + row) + head * size);
        }
    }
}

}  // namespace

Matrix attend(const speech::graph::Attention& attention, const Matrix& qkv, const Matrix* gates,
              config::Precision precision) {
    Matrix output(qkv.frames, qkv.width / 3);
    forEachIndex(attention.heads, [&](size_t head) {
        attendWithHead(static_cast<int64_t>(head), attention, qkv, gates, precision, output);
    });
    return output;
}

}  // namespace wavtune::inference
