#pragma once

#include <compare>

#include "core/config/settings.h"
#include "model/inference/buffer.h"

/// Matrix products from oneDNN, each on the calling thread. They are its convolutions, which alone take
/// packed weights on every instruction set.
namespace wavtune::inference {

/// oneDNN generates code for each number of rows, so they come in multiples of this.
inline constexpr int64_t kRowStep = 8;
/// So many rows pay for fetching the weights from memory, and still fit the cache.
inline constexpr int64_t kMostRows = 256;

/// From [rows + kernel - 1, inputs] to [rows, outputs]. The left side is fp32, bf16 or unsigned bytes, and
/// the result fp32 or, from bytes, int32.
struct ProductShape {
    config::Precision precision = config::Precision::Fp32;
    int64_t inputs = 0;
    int64_t outputs = 0;
    int64_t kernel = 1;
    int64_t groups = 1;

    /// The products that one output sums.
    int64_t terms() const { return kernel * inputs / groups; }
    auto operator<=>(const ProductShape&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// `weights` are signed bytes for int8, else fp32: [outputs, terms], or the transpose of that.
Buffer<std::byte> packWeights(const ProductShape& shape, const void* weights, bool areTransposed);

/// The rows that multiply() reads and writes if it is asked for so many.
int64_t paddedRowsOf(const ProductShape& shape, int64_t rows);
void multiply(const ProductShape& shape, int64_t rows, const void* left, const void* packedWeights,
              void* result);

/// Without VNNI, two products of bytes are first summed in 16 bits, where they can saturate.
bool sumsBytesExactly();
/// In hardware, or emulated.
bool multipliesBf16();

}  // namespace wavtune::inference
