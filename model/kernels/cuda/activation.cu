// Bias, GELU or SiLU, and dropout, in one sweep each way.

#include "model/kernels/cuda/common.cuh"

namespace wavtune::cuda {

struct Silu {
    float value;
    float slope;

    explicit Silu(float x) {
        const float gate = __fdividef(1, 1 + __expf(-x));
        value = x * gate;
        slope = gate + value * (1 - gate);
    }
};

template <class Activation>
__forceinline__ void activateRows(const ActivationArguments& a) {
    const Columns own(a.shape.width);
    const Floats bias = own.loadVector(a.bias);
    for (Index row = blockIdx.x; row < a.shape.rows; row += gridDim.x) {
        const Pack<Value> input = own.load<Value>(a.input, row);
        const Floats factors = own.dropoutFactors(a.mask, row);
        own.store<Value>(a.output, row,
                         packOf([&](int i) { return Activation(input[i] + bias[i]).value * factors[i]; }));
    }
}

template <class Activation>
__forceinline__ void activateRowsBackward(const ActivationArguments& a) {
    const Columns own(a.shape.width);
    const Floats bias = own.loadVector(a.bias);
    Floats biasSums = {};
    for (Index row = blockIdx.x; row < a.shape.rows; row += gridDim.x) {
        const Pack<Value> input = own.load<Value>(a.input, row);
        const Pack<Value> byOutput = own.load<Value>(a.outputGradient, row);
        const Floats factors = own.dropoutFactors(a.mask, row);
        Floats output;
        const Floats gradient = packOf([&](int i) {
            const Activation activated(input[i] + bias[i]);
            output.values[i] = activated.value * factors[i];
            return byOutput[i] * factors[i] * activated.slope;
        });
        own.store<Value>(a.output, row, output);
        own.store<Value>(a.inputGradient, row, gradient);
        biasSums = packOf([&](int i) { return biasSums[i] + gradient[i]; });
    }
    own.addTo(a.biasGradient, biasSums);
}

WAVTUNE_KERNEL geluForward(const ActivationArguments a) {
    activateRows<Gelu>(a);
}

WAVTUNE_KERNEL geluBackward(const ActivationArguments a) {
    activateRowsBackward<Gelu>(a);
}

WAVTUNE_KERNEL siluForward(const ActivationArguments a) {
    activateRows<Silu>(a);
}

WAVTUNE_KERNEL siluBackward(const ActivationArguments a) {
    activateRowsBackward<Silu>(a);
}

}  // namespace wavtune::cuda
