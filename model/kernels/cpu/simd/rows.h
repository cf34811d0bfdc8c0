#pragma once

#include <cstdint>

#include "model/kernels/dropout_mask.h"

/// Vectorised work on one row of floats, for the widest instruction set that the CPU has. An output may be
/// one of the inputs.
namespace wavtune::simd {

/// Rows of attention scores are padded to a multiple of this, the widest vector.
inline constexpr int64_t kRowPadding = 16;

/// `first` is the index, for the mask, of the row's first element.
void dropout(const float* input, float* output, int64_t count, DropoutMask mask, uint32_t first);
void add(const float* left, const float* right, float* output, int64_t count);
void multiplyAdd(const float* left, const float* right, const float* addend, float* output, int64_t count);
/// `bias` plus the sum of `rows`, which is [rowCount, count], each times its factor.
void combineRows(const float* factors, const float* rows, int64_t rowCount, const float* bias, float* output,
                 int64_t count);

enum class Nonlinearity { Gelu, Silu };

void activate(Nonlinearity kind, const float* input, float* output, int64_t count);
/// `dropout(activation(input))`, and the gradient of `input`.
void activateWithGradient(Nonlinearity kind, const float* input, const float* outputGradient, float* output,
                          float* inputGradient, int64_t count, DropoutMask mask, uint32_t first);

/// To zero mean and unit variance. Returns the reciprocal of the standard deviation.
float standardise(const float* input, float* output, int64_t count, float epsilon);
/// The gradient of a layer norm's input. `standard` and `rstd` are what standardise() made of that input.
void normGradient(const float* standard, const float* weight, const float* outputGradient,
                  float* inputGradient, int64_t count, float rstd);

enum class Half { Bf16, Fp16 };

void widen(const uint16_t* input, float* output, int64_t count, Half type);
/// To the nearest value, and between two to the even one.
void narrow(const float* input, uint16_t* output, int64_t count, Half type);

/// Replaces scores with their softmax, after dropout. Returns their log-sum-exp.
float attentionWeights(float* scores, int64_t count, DropoutMask mask);

/// Replaces scores as attentionWeights did, and the gradient of those weights with the gradient of the
/// scores. `outputDot` is the dot product of the row's output with its gradient.
void attentionGradient(float* scores, float* gradient, int64_t count, float logSumExp, float outputDot,
                       DropoutMask mask);

}  // namespace wavtune::simd
