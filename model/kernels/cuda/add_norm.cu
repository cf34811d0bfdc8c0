// Residual sum, bias, dropout, layer norm and cast, in one sweep each way. A block takes whole rows.

#include "model/kernels/cuda/common.cuh"

namespace wavtune::cuda {

WAVTUNE_KERNEL addNormForward(const AddNormForwardArguments a) {
    const Columns own(a.shape.width);
    const Floats bias = own.loadVector(a.bias);
    const RowNorm norm(a.norm, a.shape.width);
    for (Index row = blockIdx.x; row < a.shape.rows; row += gridDim.x) {
        const Floats residual = own.load<float>(a.residual, row);
        const Pack<Value> branch = own.load<Value>(a.branch, row);
        const Floats factors = own.dropoutFactors(a.mask, row);
        const Floats sum = packOf([&](int i) { return residual[i] + (branch[i] + bias[i]) * factors[i]; });
        own.store<float>(a.sum, row, sum);
        const Floats normed = norm(sum);
        own.store<float>(a.normed, row, normed);
        own.store<Value>(a.matmulInput, row, normed);
    }
}

WAVTUNE_KERNEL addNormBackward(const AddNormBackwardArguments a) {
    const Columns own(a.shape.width);
    const Floats weight = own.loadVector(a.norm.weight);
    const Floats shift = own.loadVector(a.norm.bias);
    const float perColumn = 1 / static_cast<float>(a.shape.width);
    Floats biasSums = {};
    Floats weightSums = {};
    Floats shiftSums = {};
    for (Index row = blockIdx.x; row < a.shape.rows; row += gridDim.x) {
        const Floats sum = own.load<float>(a.sum, row);
        const Floats bySum = own.load<float>(a.sumGradient, row);
        const Floats byNormed = own.load<float>(a.normedGradient, row);
        const Pack<Value> byOperand = own.load<Value>(a.matmulInputGradient, row);
        Floats gradient = packOf([&](int i) { return byNormed[i] + byOperand[i]; });
        Floats normed = sum;
        if (a.norm.weight != nullptr) {
            const Floats centred = own.centred(sum);
            const Floats scaled = packOf([&](int i) { return gradient[i] * weight[i]; });
            float sums[] = {sumOf(packOf([&](int i) { return centred[i] * centred[i]; })), sumOf(scaled),
                            sumOf(packOf([&](int i) { return scaled[i] * centred[i]; }))};
            sumOverBlock(sums);
            const float rstd = rsqrtf(sums[0] * perColumn + a.norm.epsilon);
            const float mean = sums[1] * perColumn;
            const float slope = sums[2] * perColumn * rstd;
            const Floats standard = packOf([&](int i) { return centred[i] * rstd; });
            normed = packOf([&](int i) { return standard[i] * weight[i] + shift[i]; });
            weightSums = packOf([&](int i) { return weightSums[i] + gradient[i] * standard[i]; });
            shiftSums = packOf([&](int i) { return shiftSums[i] + gradient[i]; });
            gradient = packOf([&](int i) { return (scaled[i] - mean - standard[i] * slope) * rstd; });
        }
        own.store<Value>(a.matmulInput, row, normed);
        gradient = packOf([&](int i) { return gradient[i] + bySum[i]; });
        own.store<float>(a.residualGradient, row, gradient);
        const Floats factors = own.dropoutFactors(a.mask, row);
        gradient = packOf([&](int i) { return gradient[i] * factors[i]; });
        own.store<Value>(a.branchGradient, row, gradient);
        biasSums = packOf([&](int i) { return biasSums[i] + gradient[i]; });
    }
    own.addTo(a.biasGradient, biasSums);
    own.addTo(a.normWeightGradient, weightSums);
    own.addTo(a.normBiasGradient, shiftSums);
}

}  // namespace wavtune::cuda
