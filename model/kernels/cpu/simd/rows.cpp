#include "model/kernels/cpu/simd/rows.h"

#include <algorithm>
#include <array>
#include <cmath>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/cpu/simd/rows.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace wavtune::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, kRowPadding>;
using BitsTag = hn::RebindToUnsigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Bits = hn::Vec<BitsTag>;

constexpr FloatTag kFloats;
constexpr BitsTag kBits;

HWY_INLINE int64_t lanes() {
    return static_cast<int64_t>(hn::Lanes(kFloats));
}

/// DropoutMask::mix, in each lane.
HWY_INLINE Bits mix(Bits bits) {
    bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<16>(bits)), hn::Set(kBits, 0x85EBCA6BU));
    bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<13>(bits)), hn::Set(kBits, 0xC2B2AE35U));
    return hn::Xor(bits, hn::ShiftRight<16>(bits));
}

/// What dropout multiplies the elements from `first` on by.
HWY_INLINE Floats dropoutFactors(uint32_t first, const DropoutMask& mask) {
    const Floats scale = hn::Set(kFloats, mask.scale);
    if (mask.threshold == 0) {
        return scale;
    }
    const Bits index = hn::Add(hn::Iota(kBits, 0), hn::Set(kBits, first));
    const Bits pairBits = mix(hn::Xor(mix(hn::Add(hn::ShiftRight<1>(index), hn::Set(kBits, mask.keyLow))),
                                      hn::Set(kBits, mask.keyHigh)));
    const Bits draw = hn::IfThenElse(hn::TestBit(index, hn::Set(kBits, 1)), hn::ShiftRight<16>(pairBits),
                                     hn::And(pairBits, hn::Set(kBits, 0xFFFF)));
    return hn::IfThenZeroElse(hn::RebindMask(kFloats, hn::Lt(draw, hn::Set(kBits, mask.threshold))), scale);
}

/// The factors come highest power first.
template <class... Factors>
HWY_INLINE Floats polynomial(Floats x, float highest, Factors... lower) {
    Floats sum = hn::Set(kFloats, highest);
    ((sum = hn::MulAdd(sum, x, hn::Set(kFloats, lower))), ...);
    return sum;
}

/// 2^x for x from -126 to 0, within 1e-7 of it by a minimax fit. Highway's Exp takes three times the
/// instructions, for a range that is not needed here.
HWY_INLINE Floats exp2OfNegative(Floats x) {
    // Adding this rounds x to a whole number, which it leaves in the lowest bits, with fp32's exponent bias.
    const Floats rounder = hn::Set(kFloats, 0x1.8p23F + 127);
    const Floats rounded = hn::Add(x, rounder);
    const Floats fraction = hn::Sub(x, hn::Sub(rounded, rounder));
    return hn::Mul(
        polynomial(fraction, 0.00132647423F, 0.00967151798F, 0.0555073376F, 0.24022242F, 0.693146978F, 1.0F),
        hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(kBits, rounded))));
}

/// exp(x) for x up to 0. What is too small to matter becomes 0, as subnormal numbers are slow to multiply.
HWY_INLINE Floats expOfNegative(Floats x) {
    const auto negligible = hn::Lt(x, hn::Set(kFloats, -50.0F));
    const Floats exponent = hn::Mul(hn::IfThenZeroElse(negligible, x), hn::Set(kFloats, 1.44269504F));
    return hn::IfThenZeroElse(negligible, exp2OfNegative(exponent));
}

HWY_INLINE void padScores(float* scores, int64_t count) {
    std::fill(scores + count, scores + (count + kRowPadding - 1) / kRowPadding * kRowPadding, -INFINITY);
}

template <class T>
HWY_INLINE auto loadLanes(const T* values) {
    return hn::LoadU(hn::Rebind<T, FloatTag>(), values);
}

template <class T>
HWY_INLINE std::array<T, kRowPadding> paddedTail(const T* values, int64_t count) {
    std::array<T, kRowPadding> tail{};
    std::copy_n(values, count, tail.begin());
    return tail;
}

/// Calls `visit(column, lanes in use, a vector of each input)` along a row of any length. Past the row's end
/// the inputs are zero.
template <class Visit, class... Inputs>
HWY_INLINE void walkRow(int64_t count, Visit visit, const Inputs*... inputs) {
    int64_t column = 0;
    for (; column + lanes() <= count; column += lanes()) {
        visit(column, lanes(), loadLanes(inputs + column)...);
    }
    if (column < count) {
        visit(column, count - column, loadLanes(paddedTail(inputs + column, count - column).data())...);
    }
}

template <class Vector, class T>
HWY_INLINE void storeLanes(Vector values, int64_t used, T* output) {
    const hn::Rebind<T, FloatTag> tag;
    if (used == lanes()) {
        hn::StoreU(values, tag, output);
    } else {
        std::array<T, kRowPadding> tail{};
        hn::StoreU(values, tag, tail.data());
        std::copy_n(tail.begin(), used, output);
    }
}

/// Stores `compute(column, a vector of each input)`.
template <class Output, class Compute, class... Inputs>
HWY_INLINE void mapRow(Output* output, int64_t count, Compute compute, const Inputs*... inputs) {
    const auto store = [&](int64_t column, int64_t used, auto... values)
                           HWY_ATTR { storeLanes(compute(column, values...), used, output + column); };
    walkRow(count, store, inputs...);
}

/// The mean of `compute(a vector of each input)`.
template <class Compute, class... Inputs>
HWY_INLINE float meanOfRow(int64_t count, Compute compute, const Inputs*... inputs) {
    Floats total = hn::Zero(kFloats);
    const auto add = [&](int64_t, int64_t used, auto... values) HWY_ATTR {
        total = hn::Add(total, hn::IfThenElseZero(hn::FirstN(kFloats, used), compute(values...)));
    };
    walkRow(count, add, inputs...);
    return hn::GetLane(hn::SumOfLanes(kFloats, total)) / static_cast<float>(count);
}

HWY_FLATTEN void dropoutRow(const float* input, float* output, int64_t count, DropoutMask mask,
                            uint32_t first) {
    const auto dropped = [=](int64_t column, Floats values)
                             HWY_ATTR { return hn::Mul(values, dropoutFactors(first + column, mask)); };
    mapRow(output, count, dropped, input);
}

HWY_FLATTEN void addRow(const float* left, const float* right, float* output, int64_t count) {
    mapRow(
        output, count, [](int64_t, Floats a, Floats b) HWY_ATTR { return hn::Add(a, b); }, left, right);
}

HWY_FLATTEN void multiplyAddRow(const float* left, const float* right, const float* addend, float* output,
                                int64_t count) {
    const auto multiplyAdd = [](int64_t, Floats a, Floats b, Floats c)
                                 HWY_ATTR { return hn::MulAdd(a, b, c); };
    mapRow(output, count, multiplyAdd, left, right, addend);
}

HWY_FLATTEN void scaleAddRow(float factor, const float* values, const float* addend, float* output,
                             int64_t count) {
    const auto add = [=](int64_t, Floats x, Floats sum)
                         HWY_ATTR { return hn::MulAdd(hn::Set(kFloats, factor), x, sum); };
    mapRow(output, count, add, values, addend);
}

HWY_FLATTEN void combineRowsRow(const float* factors, const float* rows, int64_t rowCount, const float* bias,
                                float* output, int64_t count) {
    for (int64_t row = 0; row < rowCount; ++row) {
        scaleAddRow(factors[row], rows + row * count, row == 0 ? bias : output, output, count);
    }
}

HWY_FLATTEN float standardiseRow(const float* input, float* output, int64_t count, float epsilon) {
    const auto itself = [](Floats x) HWY_ATTR { return x; };
    const Floats mean = hn::Set(kFloats, meanOfRow(count, itself, input));
    const auto square = [=](Floats x) HWY_ATTR { return hn::Mul(hn::Sub(x, mean), hn::Sub(x, mean)); };
    const float rstd = 1 / std::sqrt(meanOfRow(count, square, input) + epsilon);
    const auto standard = [=](int64_t, Floats x)
                              HWY_ATTR { return hn::Mul(hn::Sub(x, mean), hn::Set(kFloats, rstd)); };
    mapRow(output, count, standard, input);
    return rstd;
}

HWY_FLATTEN void normGradientRow(const float* standard, const float* weight, const float* outputGradient,
                                 float* inputGradient, int64_t count, float rstd) {
    const auto product = [](Floats a, Floats b) HWY_ATTR { return hn::Mul(a, b); };
    const auto productOfThree = [](Floats a, Floats b, Floats c)
                                    HWY_ATTR { return hn::Mul(hn::Mul(a, b), c); };
    const Floats shift = hn::Set(kFloats, meanOfRow(count, product, weight, outputGradient));
    const Floats slope = hn::Set(kFloats, meanOfRow(count, productOfThree, weight, outputGradient, standard));
    const auto gradientAt = [=](int64_t, Floats x, Floats scale, Floats gradient) HWY_ATTR {
        return hn::Mul(hn::NegMulAdd(x, slope, hn::MulSub(scale, gradient, shift)), hn::Set(kFloats, rstd));
    };
    mapRow(inputGradient, count, gradientAt, standard, weight, outputGradient);
}

/// The normal CDF, within 1e-7. The logarithm of its tail is a minimax fit.
HWY_INLINE Floats normalShareBelow(Floats x) {
    const auto negligible = hn::Gt(hn::Abs(x), hn::Set(kFloats, 6.0F));
    const Floats log2OfTail =
        polynomial(hn::IfThenZeroElse(negligible, hn::Abs(x)), 4.56934161e-06F, -1.92434691e-05F,
                   -0.000536409F, 0.00756783423F, -0.0528219073F, -0.459113377F, -1.15111403F, -1.0F);
    const Floats tail = hn::IfThenZeroElse(negligible, exp2OfNegative(log2OfTail));
    return hn::IfThenElse(hn::Lt(x, hn::Zero(kFloats)), tail, hn::Sub(hn::Set(kFloats, 1.0F), tail));
}

HWY_INLINE Floats sigmoid(Floats x) {
    const Floats one = hn::Set(kFloats, 1.0F);
    const Floats small = expOfNegative(hn::Neg(hn::Abs(x)));
    return hn::Div(hn::IfThenElse(hn::Lt(x, hn::Zero(kFloats)), small, one), hn::Add(one, small));
}

/// Both activations are x times a gate.
HWY_INLINE Floats gateOf(Nonlinearity kind, Floats x) {
    return kind == Nonlinearity::Gelu ? normalShareBelow(x) : sigmoid(x);
}

HWY_INLINE Floats slopeOfGate(Nonlinearity kind, Floats x, Floats gate) {
    if (kind == Nonlinearity::Silu) {
        return hn::NegMulAdd(gate, gate, gate);
    }
    const Floats bell = expOfNegative(hn::Mul(hn::Mul(x, x), hn::Set(kFloats, -0.5F)));
    return hn::Mul(bell, hn::Set(kFloats, 0.39894228F));  // 1 / sqrt(2 pi)
}

HWY_FLATTEN void activateRow(Nonlinearity kind, const float* input, float* output, int64_t count) {
    const auto activated = [kind](int64_t, Floats x) HWY_ATTR { return hn::Mul(x, gateOf(kind, x)); };
    mapRow(output, count, activated, input);
}

HWY_FLATTEN void gateRow(const float* values, const float* gates, float* output, int64_t count) {
    const auto gated = [](int64_t, Floats x, Floats logits) HWY_ATTR { return hn::Mul(x, sigmoid(logits)); };
    mapRow(output, count, gated, values, gates);
}

HWY_FLATTEN void activateWithGradientRow(Nonlinearity kind, const float* input, const float* outputGradient,
                                         float* output, float* inputGradient, int64_t count, DropoutMask mask,
                                         uint32_t first) {
    const auto both = [=](int64_t column, int64_t used, Floats x, Floats gradient) HWY_ATTR {
        const Floats factors = dropoutFactors(first + column, mask);
        const Floats gate = gateOf(kind, x);
        storeLanes(hn::Mul(hn::Mul(x, gate), factors), used, output + column);
        storeLanes(hn::Mul(hn::Mul(gradient, factors), hn::MulAdd(x, slopeOfGate(kind, x, gate), gate)), used,
                   inputGradient + column);
    };
    walkRow(count, both, input, outputGradient);
}

using ShortTag = hn::Rebind<uint16_t, FloatTag>;
using Fp16Tag = hn::Rebind<hwy::float16_t, FloatTag>;

HWY_FLATTEN void widenRow(const uint16_t* input, float* output, int64_t count, Half type) {
    const auto widened = [type](int64_t, hn::Vec<ShortTag> halves) HWY_ATTR {
        return type == Half::Fp16 ? hn::PromoteTo(kFloats, hn::BitCast(Fp16Tag(), halves))
                                  : hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::PromoteTo(kBits, halves)));
    };
    mapRow(output, count, widened, input);
}

HWY_FLATTEN void narrowRow(const float* input, uint16_t* output, int64_t count, Half type) {
    const auto narrowed = [type](int64_t, Floats values) HWY_ATTR {
        if (type == Half::Fp16) {
            return hn::BitCast(ShortTag(), hn::DemoteTo(Fp16Tag(), values));
        }
        // Highway's own bf16 is cut off, not rounded.
        const Bits bits = hn::BitCast(kBits, values);
        const Bits odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(kBits, 1));
        const Bits rounded = hn::ShiftRight<16>(hn::Add(bits, hn::Add(odd, hn::Set(kBits, 0x7FFF))));
        return hn::DemoteTo(ShortTag(), hn::BitCast(hn::RebindToSigned<FloatTag>(), rounded));
    };
    mapRow(output, count, narrowed, input);
}

/// Hadamard's transform of `Size` vectors, unscaled.
template <size_t Size, size_t First = 0, size_t All>
HWY_INLINE void butterflies(std::array<Floats, All>& vectors) {
    if constexpr (Size > 1) {
        butterflies<Size / 2, First>(vectors);
        butterflies<Size / 2, First + Size / 2>(vectors);
#pragma GCC unroll 8
        for (size_t i = First; i < First + Size / 2; ++i) {
            const Floats sum = hn::Add(vectors[i], vectors[i + Size / 2]);
            vectors[i + Size / 2] = hn::Sub(vectors[i], vectors[i + Size / 2]);
            vectors[i] = sum;
        }
    }
}

HWY_FLATTEN Range rotateRow(const float* input, float* output, int64_t count) {
    constexpr int64_t kMixed = kRotatedBlock / kRowPadding;
    Floats lowest = hn::Zero(kFloats);
    Floats highest = lowest;
    const auto noted = [&](int64_t, Floats x) HWY_ATTR {
        lowest = hn::Min(lowest, x);
        highest = hn::Max(highest, x);
        return x;
    };
    int64_t block = 0;
    for (; block + kRotatedBlock <= count; block += kRotatedBlock) {
        for (int64_t first = block; first < block + kRowPadding; first += lanes()) {
            std::array<Floats, kMixed> vectors;
#pragma GCC unroll 16
            for (int64_t i = 0; i < kMixed; ++i) {
                vectors[i] =
                    hn::Mul(hn::LoadU(kFloats, input + first + i * kRowPadding), hn::Set(kFloats, 0.25F));
            }
            butterflies<kMixed>(vectors);
#pragma GCC unroll 16
            for (int64_t i = 0; i < kMixed; ++i) {
                hn::StoreU(noted(i, vectors[i]), kFloats, output + first + i * kRowPadding);
            }
        }
    }
    mapRow(output + block, count - block, noted, input + block);
    return {hn::GetLane(hn::MinOfLanes(kFloats, lowest)), hn::GetLane(hn::MaxOfLanes(kFloats, highest))};
}

HWY_FLATTEN void quantiseRow(const float* input, uint8_t* output, int64_t count, Quantisation grid) {
    const Floats factor = hn::Set(kFloats, 1 / grid.step);
    const auto nearest = [=](int64_t, Floats x) HWY_ATTR {
        return hn::DemoteTo(hn::Rebind<uint8_t, FloatTag>(),
                            hn::NearestInt(hn::MulAdd(x, factor, hn::Set(kFloats, grid.zero))));
    };
    mapRow(output, count, nearest, input);
}

HWY_FLATTEN int32_t quantiseSignedRow(const float* input, int8_t* output, int64_t count, float step) {
    const hn::RebindToSigned<FloatTag> integers;
    const Floats factor = hn::Set(kFloats, 1 / step);
    auto sums = hn::Zero(integers);
    const auto nearest = [&](int64_t, Floats x) HWY_ATTR {
        const auto whole = hn::NearestInt(hn::Mul(x, factor));
        sums = hn::Add(sums, whole);
        return hn::DemoteTo(hn::Rebind<int8_t, FloatTag>(), whole);
    };
    mapRow(output, count, nearest, input);
    return hn::GetLane(hn::SumOfLanes(integers, sums));
}

HWY_FLATTEN void dequantiseRow(const int32_t* input, float* output, int64_t count, Quantisation grid,
                               ColumnScales columns) {
    const auto scaled = [=](int64_t, auto products, Floats steps, Floats sums, Floats biases) HWY_ATTR {
        const Floats centred =
            hn::NegMulAdd(hn::Set(kFloats, grid.zero), sums, hn::ConvertTo(kFloats, products));
        return hn::MulAdd(centred, hn::Mul(steps, hn::Set(kFloats, grid.step)), biases);
    };
    mapRow(output, count, scaled, input, columns.steps, columns.sums, columns.biases);
}

HWY_FLATTEN float attentionWeightsRow(float* scores, int64_t count, DropoutMask mask) {
    padScores(scores, count);
    Floats highest = hn::Set(kFloats, -INFINITY);
    for (int64_t column = 0; column < count; column += lanes()) {
        highest = hn::Max(highest, hn::LoadU(kFloats, scores + column));
    }
    highest = hn::MaxOfLanes(kFloats, highest);
    Floats total = hn::Zero(kFloats);
    for (int64_t column = 0; column < count; column += lanes()) {
        const Floats weights = expOfNegative(hn::Sub(hn::LoadU(kFloats, scores + column), highest));
        total = hn::Add(total, weights);
        hn::StoreU(weights, kFloats, scores + column);
    }
    total = hn::SumOfLanes(kFloats, total);
    const Floats scale = hn::Div(hn::Set(kFloats, 1.0F), total);
    for (int64_t column = 0; column < count; column += lanes()) {
        const Floats weights = hn::Mul(hn::LoadU(kFloats, scores + column), scale);
        hn::StoreU(hn::Mul(weights, dropoutFactors(column, mask)), kFloats, scores + column);
    }
    return hn::GetLane(highest) + std::log(hn::GetLane(total));
}

HWY_FLATTEN void attentionGradientRow(float* scores, float* gradient, int64_t count, float logSumExp,
                                      float outputDot, DropoutMask mask) {
    padScores(scores, count);
    for (int64_t column = 0; column < count; column += lanes()) {
        const Floats weights =
            expOfNegative(hn::Sub(hn::LoadU(kFloats, scores + column), hn::Set(kFloats, logSumExp)));
        const Floats kept = hn::Mul(weights, dropoutFactors(column, mask));
        const Floats shift = hn::Mul(weights, hn::Set(kFloats, outputDot));
        hn::StoreU(kept, kFloats, scores + column);
        hn::StoreU(hn::MulSub(kept, hn::LoadU(kFloats, gradient + column), shift), kFloats,
                   gradient + column);
    }
}

}  // namespace wavtune::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavtune::simd {

HWY_EXPORT(dropoutRow);
HWY_EXPORT(addRow);
HWY_EXPORT(multiplyAddRow);
HWY_EXPORT(combineRowsRow);
HWY_EXPORT(activateRow);
HWY_EXPORT(activateWithGradientRow);
HWY_EXPORT(standardiseRow);
HWY_EXPORT(normGradientRow);
HWY_EXPORT(widenRow);
HWY_EXPORT(narrowRow);
HWY_EXPORT(scaleAddRow);
HWY_EXPORT(gateRow);
HWY_EXPORT(rotateRow);
HWY_EXPORT(quantiseRow);
HWY_EXPORT(quantiseSignedRow);
HWY_EXPORT(dequantiseRow);
HWY_EXPORT(attentionWeightsRow);
HWY_EXPORT(attentionGradientRow);

void dropout(const float* input, float* output, int64_t count, DropoutMask mask, uint32_t first) {
    HWY_DYNAMIC_DISPATCH(dropoutRow)(input, output, count, mask, first);
}

void add(const float* left, const float* right, float* output, int64_t count) {
    HWY_DYNAMIC_DISPATCH(addRow)(left, right, output, count);
}

void multiplyAdd(const float* left, const float* right, const float* addend, float* output, int64_t count) {
    HWY_DYNAMIC_DISPATCH(multiplyAddRow)(left, right, addend, output, count);
}

void combineRows(const float* factors, const float* rows, int64_t rowCount, const float* bias, float* output,
                 int64_t count) {
    HWY_DYNAMIC_DISPATCH(combineRowsRow)(factors, rows, rowCount, bias, output, count);
}

void activate(Nonlinearity kind, const float* input, float* output, int64_t count) {
    HWY_DYNAMIC_DISPATCH(activateRow)(kind, input, output, count);
}

void activateWithGradient(Nonlinearity kind, const float* input, const float* outputGradient, float* output,
                          float* inputGradient, int64_t count, DropoutMask mask, uint32_t first) {
    HWY_DYNAMIC_DISPATCH(activateWithGradientRow)
    (kind, input, outputGradient, output, inputGradient, count, mask, first);
}

float standardise(const float* input, float* output, int64_t count, float epsilon) {
    return HWY_DYNAMIC_DISPATCH(standardiseRow)(input, output, count, epsilon);
}

void normGradient(const float* standard, const float* weight, const float* outputGradient,
                  float* inputGradient, int64_t count, float rstd) {
    HWY_DYNAMIC_DISPATCH(normGradientRow)(standard, weight, outputGradient, inputGradient, count, rstd);
}

void widen(const uint16_t* input, float* output, int64_t count, Half type) {
    HWY_DYNAMIC_DISPATCH(widenRow)(input, output, count, type);
}

void narrow(const float* input, uint16_t* output, int64_t count, Half type) {
    HWY_DYNAMIC_DISPATCH(narrowRow)(input, output, count, type);
}

void scaleAdd(float factor, const float* values, const float* addend, float* output, int64_t count) {
    HWY_DYNAMIC_DISPATCH(scaleAddRow)(factor, values, addend, output, count);
}

void gate(const float* values, const float* gates, float* output, int64_t count) {
    HWY_DYNAMIC_DISPATCH(gateRow)(values, gates, output, count);
}

Range rotate(const float* input, float* output, int64_t count) {
    return HWY_DYNAMIC_DISPATCH(rotateRow)(input, output, count);
}

void quantise(const float* input, uint8_t* output, int64_t count, Quantisation grid) {
    HWY_DYNAMIC_DISPATCH(quantiseRow)(input, output, count, grid);
}

int32_t quantise(const float* input, int8_t* output, int64_t count, float step) {
    return HWY_DYNAMIC_DISPATCH(quantiseSignedRow)(input, output, count, step);
}

void dequantise(const int32_t* input, float* output, int64_t count, Quantisation grid, ColumnScales columns) {
    HWY_DYNAMIC_DISPATCH(dequantiseRow)(input, output, count, grid, columns);
}

float attentionWeights(float* scores, int64_t count, DropoutMask mask) {
    return HWY_DYNAMIC_DISPATCH(attentionWeightsRow)(scores, count, mask);
}

void attentionGradient(float* scores, float* gradient, int64_t count, float logSumExp, float outputDot,
                       DropoutMask mask) {
    HWY_DYNAMIC_DISPATCH(attentionGradientRow)(scores, gradient, count, logSumExp, outputDot, mask);
}

}  // namespace wavtune::simd
#endif
