// Gradient scaling, AdamW and the refresh of the half-precision weights, in one sweep.

#include "model/kernels/cuda/common.cuh"

namespace wavtune::cuda {

WAVTUNE_KERNEL adamW(const AdamWArguments a) {
    using Few = Pack<float, kAdamWPack>;
    const Index stride = static_cast<Index>(gridDim.x) * blockDim.x * kAdamWPack;
    const Index thread = static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x;
    for (Index first = thread * kAdamWPack; first < a.count; first += stride) {
        const auto load = [first](const float* values) {
            return *reinterpret_cast<const Few*>(values + first);
        };
        const Few gradients = load(a.gradients);
        Few weights = load(a.weights);
        Few expAvg = load(a.expAvg);
        Few expAvgSq = load(a.expAvgSq);
        weights = packOf<kAdamWPack>([&](int i) {
            const float gradient = gradients[i] * a.gradientScale;
            expAvg.values[i] += a.oneMinusBeta1 * (gradient - expAvg[i]);
            expAvgSq.values[i] += a.oneMinusBeta2 * (gradient * gradient - expAvgSq[i]);
            const float decayed = first + i < a.decayedCount ? weights[i] * a.decayFactor : weights[i];
            return decayed - a.stepSize * expAvg[i] / (sqrtf(expAvgSq[i]) * a.rootCorrection + a.epsilon);
        });
        storePack<float>(a.weights, first, weights);
        storePack<float>(a.expAvg, first, expAvg);
        storePack<float>(a.expAvgSq, first, expAvgSq);
        if (a.halfWeights != nullptr) {
            storePack<Value>(a.halfWeights, first, weights);
        }
    }
}

}  // namespace wavtune::cuda
