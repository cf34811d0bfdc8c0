// A Conformer's depthwise convolution over packed clips. Neighbouring rows come from the L2 cache.

#include "model/kernels/cuda/common.cuh"

namespace wavtune::cuda {

WAVTUNE_KERNEL causalConvForward(const CausalConvArguments a) {
    const Columns own(a.shape.width);
    for (Index row = blockIdx.x; row < a.shape.rows; row += gridDim.x) {
        Floats sum = {};
        for (int delay = 0; delay < a.taps && delay <= a.places[row]; ++delay) {
            const Pack<Value> input = own.load<Value>(a.input, row - delay);
            const Floats weight = own.load<float>(a.weight, a.taps - 1 - delay);
            sum = packOf([&](int i) { return sum[i] + input[i] * weight[i]; });
        }
        own.store<float>(a.output, row, sum);
    }
}

WAVTUNE_KERNEL causalConvInputGradient(const CausalConvArguments a) {
    const Columns own(a.shape.width);
    for (Index row = blockIdx.x; row < a.shape.rows; row += gridDim.x) {
        Floats sum = {};
        for (int delay = 0; delay < a.taps && row + delay < a.shape.rows && delay <= a.places[row + delay];
             ++delay) {
            const Floats byOutput = own.load<float>(a.outputGradient, row + delay);
            const Floats weight = own.load<float>(a.weight, a.taps - 1 - delay);
            sum = packOf([&](int i) { return sum[i] + byOutput[i] * weight[i]; });
        }
        own.store<Value>(a.inputGradient, row, sum);
    }
}

// The grid's z is the delay.
WAVTUNE_KERNEL causalConvWeightGradient(const CausalConvArguments a) {
    const Columns own(a.shape.width);
    const int delay = static_cast<int>(blockIdx.z);
    Floats sum = {};
    for (Index row = blockIdx.x; row < a.shape.rows; row += gridDim.x) {
        if (delay <= a.places[row]) {
            const Pack<Value> input = own.load<Value>(a.input, row - delay);
            const Floats byOutput = own.load<float>(a.outputGradient, row);
            sum = packOf([&](int i) { return sum[i] + input[i] * byOutput[i]; });
        }
    }
    own.addTo(a.weightGradient + static_cast<Index>(a.taps - 1 - delay) * a.shape.width, sum);
}

}  // namespace wavtune::cuda
