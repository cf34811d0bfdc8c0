#pragma once

// What CUDA C++ has built in, for kernels that the host's compiler builds. It includes nothing, to compile
// fast.

namespace emulator {

struct Dimensions {
    unsigned x;
    unsigned y;
    unsigned z;
};

// These are in emulator.cpp.
extern Dimensions threadIdx;
extern Dimensions blockIdx;
extern Dimensions blockDim;
extern Dimensions gridDim;
void syncThreads();
float shuffleXor(float value, int laneMask);
float fromFp16(unsigned short bits);
unsigned short toFp16(float value);

}  // namespace emulator

#ifdef WAVTUNE_EMULATED  // In a kernel's source.

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#define __global__
#define __launch_bounds__(threads)
#define __forceinline__ inline
#define __shared__ static
#define __syncthreads emulator::syncThreads
#define __shfl_xor_sync(lanes, value, laneMask) emulator::shuffleXor(value, laneMask)
#define __uint_as_float(bits) __builtin_bit_cast(float, bits)
#define __float_as_uint(value) __builtin_bit_cast(unsigned, value)
#define __fdividef(dividend, divisor) ((dividend) / (divisor))
#define __expf __builtin_expf
#define expf __builtin_expf
#define logf __builtin_logf
#define fabsf __builtin_fabsf
#define fmaxf __builtin_fmaxf
#define sqrtf __builtin_sqrtf
#define rsqrtf(value) (1 / __builtin_sqrtf(value))
#define atomicAdd(address, value) (*(address) += (value))
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

using emulator::blockDim;
using emulator::blockIdx;
using emulator::gridDim;
using emulator::threadIdx;

#endif
