// Bias, GELU and dropout, in one sweep each way.

#include "model/kernels/cuda/common.cuh"

namespace wavtune::cuda {

WAVTUNE_KERNEL geluForward(const GeluArguments a) {
    const Columns own(a.shape.width);
    const Floats bias = own.loadVector(a.bias);
    for (Index row = blockIdx.x; row < a.shape.rows; row += gridDim.x) {
        const Pack<Value> input = own.load<Value>(a.input, row);
        const Floats factors = own.dropoutFactors(a.mask, row);
        own.store<Value>(a.output, row,
                         packOf([&](int i) { return Gelu(input[i] + bias[i]).value * factors[i]; }));
    }
}

WAVTUNE_KERNEL geluBackward(const GeluArguments a) {
    const Columns own(a.shape.width);
    const Floats bias = own.loadVector(a.bias);
    Floats biasSums = {};
    for (Index row = blockIdx.x; row < a.shape.rows; row += gridDim.x) {
        const Pack<Value> input = own.load<Value>(a.input, row);
        const Pack<Value> byOutput = own.load<Value>(a.outputGradient, row);
        const Floats factors = own.dropoutFactors(a.mask, row);
        Floats output;
        const Floats gradient = packOf([&](int i) {
            const Gelu gelu(input[i] + bias[i]);
            output.values[i] = gelu.value * factors[i];
            return byOutput[i] * factors[i] * gelu.slope;
        });
        own.store<Value>(a.output, row, output);
        own.store<Value>(a.inputGradient, row, gradient);
        biasSums = packOf([&](int i) { return biasSums[i] + gradient[i]; });
    }
    own.addTo(a.biasGradient, biasSums);
}

}  // namespace wavtune::cuda
