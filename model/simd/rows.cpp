#include "model/simd/rows.h"

#include <algorithm>
#include <array>
#include <cmath>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/simd/rows.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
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

/// MurmurHash3's 32-bit finaliser.
HWY_INLINE Bits mix(Bits bits) {
    bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<16>(bits)), hn::Set(kBits, 0x85EBCA6BU));
    bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<13>(bits)), hn::Set(kBits, 0xC2B2AE35U));
    return hn::Xor(bits, hn::ShiftRight<16>(bits));
}

/// The elements from `column` on, each zeroed or scaled by 1 / (1 - rate).
HWY_INLINE Floats drop(Floats values, int64_t column, const RowDropout& dropout) {
    if (dropout.rate == 0) {
        return values;
    }
    // Half of the key enters each round: with one round, two rows would be shifted copies of each other.
    const uint64_t key = dropout.key.bits();
    const Bits first = mix(hn::Add(hn::Iota(kBits, 0), hn::Set(kBits, static_cast<uint32_t>(key + column))));
    const Bits draw = mix(hn::Xor(first, hn::Set(kBits, static_cast<uint32_t>(key >> 32))));
    const Bits threshold = hn::Set(kBits, static_cast<uint32_t>(dropout.rate * 0x1p32));
    return hn::IfThenZeroElse(hn::RebindMask(kFloats, hn::Lt(draw, threshold)),
                              hn::Mul(values, hn::Set(kFloats, 1 / (1 - dropout.rate))));
}

/// exp(x) for x up to 0. What is too small to matter becomes 0, as subnormal numbers are slow to multiply.
HWY_INLINE Floats expOfNegative(Floats x) {
    const Floats floor = hn::Set(kFloats, -50.0F);
    const auto negligible = hn::Lt(x, floor);
    return hn::IfThenZeroElse(negligible, hn::Exp(kFloats, hn::IfThenElse(negligible, floor, x)));
}

HWY_INLINE void padScores(float* scores, int64_t count) {
    std::fill(scores + count, scores + (count + kRowPadding - 1) / kRowPadding * kRowPadding, -INFINITY);
}

void dropoutRow(const float* input, float* output, int64_t count, RowDropout dropout) {
    int64_t column = 0;
    for (; column + lanes() <= count; column += lanes()) {
        hn::StoreU(drop(hn::LoadU(kFloats, input + column), column, dropout), kFloats, output + column);
    }
    std::array<float, kRowPadding> tail{};
    std::copy(input + column, input + count, tail.begin());
    hn::StoreU(drop(hn::LoadU(kFloats, tail.data()), column, dropout), kFloats, tail.data());
    std::copy_n(tail.begin(), count - column, output + column);
}

float attentionWeightsRow(float* scores, int64_t count, RowDropout dropout) {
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
        hn::StoreU(drop(hn::Mul(hn::LoadU(kFloats, scores + column), scale), column, dropout), kFloats,
                   scores + column);
    }
    return hn::GetLane(highest) + std::log(hn::GetLane(total));
}

void attentionGradientRow(float* scores, float* gradient, int64_t count, float logSumExp, float outputDot,
                          RowDropout dropout) {
    padScores(scores, count);
    for (int64_t column = 0; column < count; column += lanes()) {
        const Floats weights =
            expOfNegative(hn::Sub(hn::LoadU(kFloats, scores + column), hn::Set(kFloats, logSumExp)));
        const Floats kept = drop(weights, column, dropout);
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
HWY_EXPORT(attentionWeightsRow);
HWY_EXPORT(attentionGradientRow);

void dropout(const float* input, float* output, int64_t count, RowDropout dropout) {
    HWY_DYNAMIC_DISPATCH(dropoutRow)(input, output, count, dropout);
}

float attentionWeights(float* scores, int64_t count, RowDropout dropout) {
    return HWY_DYNAMIC_DISPATCH(attentionWeightsRow)(scores, count, dropout);
}

void attentionGradient(float* scores, float* gradient, int64_t count, float logSumExp, float outputDot,
                       RowDropout dropout) {
    HWY_DYNAMIC_DISPATCH(attentionGradientRow)(scores, gradient, count, logSumExp, outputDot, dropout);
}

}  // namespace wavtune::simd
#endif
