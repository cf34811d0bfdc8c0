#pragma once

#include <span>

#include "core/speech/network/graph.h"
#include "model/inference/one_dnn.h"
#include "model/kernels/cpu/simd/rows.h"

namespace wavtune::inference {

/// The right side of a product.
///
/// In int8, each output's weights have a step of their own. A few large values would make the steps coarse,
/// so both sides first pass two transforms that change no product: they are balanced, and rotated.
struct PackedWeights {
    /// `weights` are [outputs, terms]. `bias` may be empty. `source` is the norm that gives the left side, if
    /// any.
    PackedWeights(const ProductShape& product, std::span<float> weights, std::span<const float> bias = {},
                  const speech::graph::Norm* source = nullptr);
    /// From [terms, outputs]. Not for int8.
    static PackedWeights ofTransposed(const ProductShape& product, std::span<const float> weights);

    ProductShape shape;
    Buffer<std::byte> packed;
    std::vector<float> biases;
    // In int8; see simd::ColumnScales.
    std::vector<float> steps;
    std::vector<float> sums;
    /// What balances the left side; empty if nothing does.
    speech::graph::Norm balance;

private:
    explicit PackedWeights(const ProductShape& product) : shape(product) {}
};

/// Multiplies tiles of rows. A row is converted as it is handed in and out, while it is in the L1 cache. In
/// int8 each has its own grid, so it depends on no other.
class Product {
public:
    Product(const PackedWeights& weights, int64_t mostRows);

    /// A tile of `rows` takes `rows + kernel - 1`, in order.
    void setRow(int64_t index, const float* values);
    void run(int64_t rows);
    /// With the bias. It lasts until the next call, and the caller may change it.
    float* row(int64_t index);

private:
    const PackedWeights& weights_;
    int64_t rowBytes_;
    Buffer<std::byte> left_;
    Buffer<float> result_;  ///< int32 in int8
    Buffer<float> row_;
    std::vector<simd::Quantisation> grids_;
};

}  // namespace wavtune::inference
