#pragma once

#include <cstdint>

#include "core/base/random.h"

/// Vectorised work on one row of floats, for the widest instruction set that the CPU has.
namespace wavtune::simd {

/// Rows of attention scores are padded to a multiple of this, the widest vector.
inline constexpr int64_t kRowPadding = 16;

/// Whether an element is dropped is a hash of `key` and its column. So any thread can draw any row, and the
/// backward pass draws the mask again instead of storing it.
struct RowDropout {
    float rate;
    RandomKey key;
};

void dropout(const float* input, float* output, int64_t count, RowDropout dropout);

/// Replaces scores with their softmax, after dropout. Returns their log-sum-exp.
float attentionWeights(float* scores, int64_t count, RowDropout dropout);

/// Replaces scores as attentionWeights did, and the gradient of those weights with the gradient of the
/// scores. `outputDot` is the dot product of the row's output with its gradient.
void attentionGradient(float* scores, float* gradient, int64_t count, float logSumExp, float outputDot,
                       RowDropout dropout);

}  // namespace wavtune::simd
