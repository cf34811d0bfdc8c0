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
/// `factor * values + addend`
void scaleAdd(float factor, const float* values, const float* addend, float* output, int64_t count);
/// `bias` plus the sum of `rows`, which is [rowCount, count], each times its factor.
void combineRows(const float* factors, const float* rows, int64_t rowCount, const float* bias, float* output,
                 int64_t count);

enum class Nonlinearity { Gelu, Silu };

void activate(Nonlinearity kind, const float* input, float* output, int64_t count);
/// `values * sigmoid(gates)`
void gate(const float* values, const float* gates, float* output, int64_t count);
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

/// It includes 0.
struct Range {
    float lowest;
    float highest;
};

/// rotate() takes so many values at a time, and leaves the rest of a row as it is.
inline constexpr int64_t kRotatedBlock = 256;
/// An orthogonal transform, which spreads a large value over 16 places: Hadamard's, of every 16th value of a
/// block. Returns the range of its output.
Range rotate(const float* input, float* output, int64_t count);

/// A byte stands for `step * (byte - zero)`.
struct Quantisation {
    float step;
    float zero;
};
/// To the nearest byte.
void quantise(const float* input, uint8_t* output, int64_t count, Quantisation grid);
/// With a zero of 0. Returns the sum of the bytes.
int32_t quantise(const float* input, int8_t* output, int64_t count, float step);

/// For each column of a product, from that column of its right side.
struct ColumnScales {
    const float* steps;
    const float* sums;  ///< of the bytes
    const float* biases;
};
/// From a row of a product of bytes, whose left side was on `grid`.
void dequantise(const int32_t* input, float* output, int64_t count, Quantisation grid, ColumnScales columns);

/// Replaces scores with their softmax, after dropout. Returns their log-sum-exp.
float attentionWeights(float* scores, int64_t count, DropoutMask mask);

/// Replaces scores as attentionWeights did, and the gradient of those weights with the gradient of the
/// scores. `outputDot` is the dot product of the row's output with its gradient.
void attentionGradient(float* scores, float* gradient, int64_t count, float logSumExp, float outputDot,
                       DropoutMask mask);

}  // namespace wavtune::simd
