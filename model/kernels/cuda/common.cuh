#pragma once

#include "model/kernels/cuda/arguments.h"

/// What all CUDA kernels share. They include no header of CUDA's, so users need no toolkit. Each file is
/// compiled for one WAVTUNE_VALUE, the compute dtype, and one WAVTUNE_PACK.
///
/// In a sweep, each thread owns a pack of adjacent columns, and its block steps through the rows. So biases,
/// norm weights and column sums stay in registers, and each value is read and written once.
namespace wavtune::cuda {

struct Bf16 {
    unsigned short bits;
};

struct Fp16 {
    unsigned short bits;
};

using Value = WAVTUNE_VALUE;
inline constexpr int kPack = WAVTUNE_PACK;

inline float toFloat(float value) {
    return value;
}

inline float toFloat(Bf16 value) {
    return __uint_as_float(static_cast<unsigned>(value.bits) << 16);
}

inline float toFloat(Fp16 value) {
#ifdef __CUDA_ARCH__
    float result;
    asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(value.bits));
    return result;
#else
    return emulator::fromFp16(value.bits);
#endif
}

// Each rounds to the nearest value, and between two to the even one.

inline void roundTo(float& result, float value) {
    result = value;
}

inline void roundTo(Bf16& result, float value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(result.bits) : "f"(value));
#else
    const unsigned bits = __float_as_uint(value);
    const bool isNan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
    result.bits = isNan ? 0x7FFFU : (bits + 0x7FFFU + ((bits >> 16) & 1)) >> 16;
#endif
}

inline void roundTo(Fp16& result, float value) {
#ifdef __CUDA_ARCH__
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(value));
#else
    result.bits = emulator::toFp16(value);
#endif
}

/// Aligned, so that it moves in loads and stores of up to 16 bytes.
template <class T, int kCount = kPack>
struct alignas(sizeof(T) * kCount < 16 ? sizeof(T) * kCount : 16) Pack {
    T values[kCount];

    float operator[](int i) const { return toFloat(values[i]); }
};

using Floats = Pack<float>;

/// The pack of `compute(0)`, `compute(1)` and so on. Unrolled, so that packs stay in registers.
template <int kCount = kPack, class Compute>
__forceinline__ Pack<float, kCount> packOf(Compute compute) {
    Pack<float, kCount> result;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
        result.values[i] = compute(i);
    }
    return result;
}

__forceinline__ float sumOf(const Floats& pack) {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < kPack; ++i) {
        sum += pack[i];
    }
    return sum;
}

template <class T, int kCount>
__forceinline__ void storePack(void* target, Index index, const Pack<float, kCount>& values) {
    Pack<T, kCount> rounded;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
        roundTo(rounded.values[i], values[i]);
    }
    *reinterpret_cast<Pack<T, kCount>*>(static_cast<T*>(target) + index) = rounded;
}

/// Replaces each value with its sum over the block. All of the block's threads must call it.
template <int kCount>
__forceinline__ void sumOverBlock(float (&values)[kCount]) {
    __shared__ float byWarp[kCount][kMostThreads / kWarpSize];
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
#pragma unroll
        for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
            values[i] += __shfl_xor_sync(0xFFFFFFFFU, values[i], distance);
        }
        if (threadIdx.x % kWarpSize == 0) {
            byWarp[i][threadIdx.x / kWarpSize] = values[i];
        }
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
        values[i] = 0;
        for (unsigned warp = 0; warp < blockDim.x / kWarpSize; ++warp) {
            values[i] += byWarp[i][warp];
        }
    }
    __syncthreads();  // The next call writes `byWarp` again.
}

__forceinline__ float meanOverRow(const Floats& pack, int width) {
    float sum[] = {sumOf(pack)};
    sumOverBlock(sum);
    return sum[0] / static_cast<float>(width);
}

/// This thread's columns of a sweep's matrices. The grid's y picks a stretch of columns, and its x the first
/// row. A thread past the last column reads zeros and writes nothing, as it must still meet the barriers.
class Columns {
public:
    explicit Columns(int width)
        : width_(width), first_(static_cast<int>((blockIdx.y * blockDim.x + threadIdx.x) * kPack)) {}

    bool exist() const { return first_ < width_; }
    int first() const { return first_; }

    /// Zeros if there is no matrix. It is not converted yet, so that several loads can be under way at once.
    template <class T>
    __forceinline__ Pack<T> load(const void* matrix, Index row) const {
        Pack<T> values = {};
        if (matrix != nullptr && exist()) {
            values = *reinterpret_cast<const Pack<T>*>(static_cast<const T*>(matrix) + indexIn(row));
        }
        return values;
    }

    /// One by one, since a vector may lie anywhere in a flat buffer of weights.
    __forceinline__ Floats loadVector(const float* vector) const {
        return packOf([&](int i) { return vector != nullptr && exist() ? vector[first_ + i] : 0.0F; });
    }

    template <class T>
    __forceinline__ void store(void* matrix, Index row, const Floats& values) const {
        if (matrix != nullptr && exist()) {
            storePack<T>(matrix, indexIn(row), values);
        }
    }

    __forceinline__ Floats dropoutFactors(const DropoutMask& mask, Index row) const {
        if (mask.threshold == 0) {
            return packOf([&](int /*i*/) { return mask.scale; });
        }
        // A wide pack starts at an even index, so the compiler hashes each pair once.
        const auto index = static_cast<unsigned>(indexIn(row));
        return packOf([&](int i) {
            return mask.factorOf(mask.bitsOf(index / 2 + i / 2), (kPack == 1 ? index : i) % 2 == 1);
        });
    }

    __forceinline__ Floats centred(const Floats& values) const {
        const float mean = meanOverRow(values, width_);
        return packOf([&](int i) { return exist() ? values[i] - mean : 0.0F; });
    }

    /// Adds the block's column sums to `vector`. They pass through shared memory, so that a warp's atomics
    /// fall on adjacent addresses. All of the block's threads must call it.
    __forceinline__ void addTo(float* vector, const Floats& sums) const {
        __shared__ Floats staged[kMostThreads];
        if (vector == nullptr) {
            return;
        }
        staged[threadIdx.x] = sums;
        __syncthreads();
        const unsigned stretch = blockDim.x * kPack;
        for (unsigned i = threadIdx.x; i < stretch; i += blockDim.x) {
            if (const unsigned column = blockIdx.y * stretch + i; column < static_cast<unsigned>(width_)) {
                atomicAdd(vector + column, staged[i / kPack].values[i % kPack]);
            }
        }
        __syncthreads();  // The next call writes `staged` again.
    }

private:
    Index indexIn(Index row) const { return row * width_ + first_; }

    int width_;
    int first_;
};

/// A layer norm over rows that fit one block. With a null weight it leaves them as they are.
class RowNorm {
public:
    __forceinline__ RowNorm(const Norm& norm, int width)
        : weight_(Columns(width).loadVector(norm.weight)),
          bias_(Columns(width).loadVector(norm.bias)),
          epsilon_(norm.epsilon),
          width_(width),
          exists_(norm.weight != nullptr) {}

    /// All of the block's threads must call it.
    __forceinline__ Floats operator()(const Floats& values) const {
        if (!exists_) {
            return values;
        }
        const Floats centred = Columns(width_).centred(values);
        const float variance = meanOverRow(packOf([&](int i) { return centred[i] * centred[i]; }), width_);
        const float rstd = rsqrtf(variance + epsilon_);
        return packOf([&](int i) { return centred[i] * rstd * weight_[i] + bias_[i]; });
    }

private:
    Floats weight_;
    Floats bias_;
    float epsilon_;
    int width_;
    bool exists_;
};

/// GELU in its exact form, not the tanh one. The normal CDF is formula 7.1.26 of
/// Abramowitz and Stegun, whose error is below fp32's rounding, and whose exponential also serves the slope.
struct Gelu {
    float value;
    float slope;

    explicit Gelu(float x) {
        const float bell = __expf(-0.5F * x * x);
        const float t = __fdividef(1, 1 + 0.3275911F * 0.70710678F * fabsf(x));
        const float series =
            0.254829592F + t * (-0.284496736F + t * (1.421413741F + t * (-1.453152027F + t * 1.061405429F)));
        const float tail = 0.5F * t * series * bell;
        const float share = x < 0 ? tail : 1 - tail;
        value = x * share;
        slope = share + x * bell * 0.39894228F;  // 1 / sqrt(2 pi)
    }
};

}  // namespace wavtune::cuda

#define WAVTUNE_KERNEL extern "C" __global__ void __launch_bounds__(kMostThreads)
