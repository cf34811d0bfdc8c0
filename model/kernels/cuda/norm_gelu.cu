// Layer norm, GELU and cast for a frozen conv encoder, in one sweep. A block takes whole rows.

#include "model/kernels/cuda/common.cuh"

namespace wavtune::cuda {

template <class LoadRow>
__forceinline__ void sweepNormGelu(const NormGeluArguments& a, LoadRow loadRow) {
    const Columns own(a.shape.width);
    const RowNorm norm(a.norm, a.shape.width);
    for (Index row = blockIdx.x; row < a.shape.rows; row += gridDim.x) {
        const auto input = loadRow(row);
        const Floats normed = norm(packOf([&](int i) { return input[i]; }));
        own.store<Value>(a.output, row, packOf([&](int i) { return Gelu(normed[i]).value; }));
    }
}

WAVTUNE_KERNEL normGeluOfValues(const NormGeluArguments a) {
    sweepNormGelu(a, [&](Index row) { return Columns(a.shape.width).load<Value>(a.input, row); });
}

WAVTUNE_KERNEL normGeluOfFloats(const NormGeluArguments a) {
    sweepNormGelu(a, [&](Index row) { return Columns(a.shape.width).load<float>(a.input, row); });
}

/// With the first convolution, whose weights for this thread's channels stay in registers.
WAVTUNE_KERNEL normGeluOfSamples(const NormGeluArguments a) {
    const Columns own(a.shape.width);
    const Floats bias = own.loadVector(a.convBias);
    Floats weights[kMostTaps];
#pragma unroll
    for (int tap = 0; tap < kMostTaps; ++tap) {
        const bool exists = own.exist() && tap < a.taps;
        weights[tap] =
            packOf([&](int i) { return exists ? a.convWeight[(own.first() + i) * a.taps + tap] : 0.0F; });
    }
    sweepNormGelu(a, [&](Index row) {
        const float* window = static_cast<const float*>(a.input) + row * a.stride;
        Floats sum = bias;
#pragma unroll
        for (int tap = 0; tap < kMostTaps; ++tap) {
            const float sample = tap < a.taps ? window[tap] : 0.0F;
            sum = packOf([&](int i) { return sum[i] + sample * weights[tap][i]; });
        }
        return sum;
    });
}

}  // namespace wavtune::cuda
