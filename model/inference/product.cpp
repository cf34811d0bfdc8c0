#include "model/inference/product.h"

#include <cmath>
#include <cstring>
#include <numeric>

namespace wavtune::inference {
namespace {

/// Its reciprocal is finite, so a row of zeros stays one.
constexpr float kLeastStep = 1e-30F;
constexpr float kLargestImbalance = 256;

int64_t valueBytesIn(config::Precision precision) {
    return precision == config::Precision::Int8 ? 1 : precision == config::Precision::Bf16 ? 2 : 4;
}

simd::Quantisation gridOf(simd::Range range) {
    static const float top = sumsBytesExactly() ? 255 : 127;
    const float step = std::max(kLeastStep, range.highest / top - range.lowest / top);
    return {step, std::nearbyint(-range.lowest / step)};
}

/// Takes away the norm's bias, and shares the size of its large channels between the two sides.
speech::graph::Norm balanceOf(const speech::graph::Norm& source) {
    std::vector<float> sizes(source.weight.size());
    std::ranges::transform(source.weight, sizes.begin(),
                           [](float weight) { return std::max(kLeastStep, std::abs(weight)); });
    std::vector<float> sorted = sizes;
    std::ranges::sort(sorted);
    const float median = sorted[sorted.size() / 2];
    speech::graph::Norm balance;
    for (size_t channel = 0; channel < sizes.size(); ++channel) {
        balance.weight.push_back(1 / std::sqrt(std::clamp(sizes[channel] / median, 1.0F, kLargestImbalance)));
        balance.bias.push_back(-source.bias[channel] * balance.weight.back());
    }
    return balance;
}

}  // namespace

PackedWeights::PackedWeights(const ProductShape& product, std::span<float> weights,
                             std::span<const float> bias, const speech::graph::Norm* source)
    : shape(product), biases(bias.begin(), bias.end()) {
    if (shape.precision != config::Precision::Int8) {
        packed = packWeights(shape, weights.data(), /*areTransposed=*/false);
        return;
    }
    const int64_t terms = shape.terms();
    biases.resize(shape.outputs);
    balance = source != nullptr ? balanceOf(*source) : balance;
    const Buffer<int8_t> bytes(weights.size());
    for (int64_t output = 0; output < shape.outputs; ++output) {
        float* row = &weights[output * terms];
        if (source != nullptr) {
            biases[output] += std::transform_reduce(row, row + terms, source->bias.begin(), 0.0F);
            std::transform(row, row + terms, balance.weight.begin(), row, std::divides());
        }
        const simd::Range range = simd::rotate(row, row, terms);
        steps.push_back(std::max(kLeastStep, std::max(range.highest, -range.lowest) / INT8_MAX));
        sums.push_back(
            static_cast<float>(simd::quantise(row, bytes.get() + output * terms, terms, steps.back())));
    }
    packed = packWeights(shape, bytes.get(), /*areTransposed=*/false);
}

PackedWeights PackedWeights::ofTransposed(const ProductShape& product, std::span<const float> weights) {
    PackedWeights result(product);
    result.packed = packWeights(product, weights.data(), /*areTransposed=*/true);
    return result;
}

Product::Product(const PackedWeights& weights, int64_t mostRows)
    : weights_(weights),
      rowBytes_(weights.shape.inputs * valueBytesIn(weights.shape.precision)),
      left_((kMostRows + weights.shape.kernel - 1) * rowBytes_),
      result_(kMostRows * weights.shape.outputs),
      row_(std::max(weights.shape.inputs, weights.shape.outputs)),
      grids_(mostRows) {}

void Product::setRow(int64_t index, const float* values) {
    const int64_t inputs = weights_.shape.inputs;
    std::byte* target = left_.get() + index * rowBytes_;
    if (weights_.shape.precision == config::Precision::Int8) {
        if (const auto& [factors, addends, epsilon] = weights_.balance; !factors.empty()) {
            simd::multiplyAdd(values, factors.data(), addends.data(), row_.get(), inputs);
            values = row_.get();
        }
        grids_[index] = gridOf(simd::rotate(values, row_.get(), inputs));
        simd::quantise(row_.get(), reinterpret_cast<uint8_t*>(target), inputs, grids_[index]);
    } else if (weights_.shape.precision == config::Precision::Bf16) {
        simd::narrow(values, reinterpret_cast<uint16_t*>(target), inputs, simd::Half::Bf16);
    } else {
        std::memcpy(target, values, rowBytes_);
    }
}

void Product::run(int64_t rows) {
    const ProductShape& shape = weights_.shape;
    // What is left in the padding could be subnormal, which is slow.
    std::memset(left_.get() + (rows + shape.kernel - 1) * rowBytes_, 0,
                (paddedRowsOf(shape, rows) - rows) * rowBytes_);
    multiply(shape, rows, left_.get(), weights_.packed.get(), result_.get());
}

float* Product::row(int64_t index) {
    const int64_t outputs = weights_.shape.outputs;
    float* raw = result_.get() + index * outputs;
    if (weights_.shape.precision == config::Precision::Int8) {
        simd::dequantise(reinterpret_cast<const int32_t*>(raw), row_.get(), outputs, grids_[index],
                         {weights_.steps.data(), weights_.sums.data(), weights_.biases.data()});
    } else if (weights_.biases.empty()) {
        return raw;
    } else {
        simd::add(raw, weights_.biases.data(), row_.get(), outputs);
    }
    return row_.get();
}

}  // namespace wavtune::inference
