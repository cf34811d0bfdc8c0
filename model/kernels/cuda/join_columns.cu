// Puts the gradients of Q, K and V side by side, and sums their columns. The grid's z picks the part.

#include "model/kernels/cuda/common.cuh"

namespace wavtune::cuda {

WAVTUNE_KERNEL joinColumns(const JoinColumnsArguments a) {
    const Columns own(a.shape.width);
    const Index part = blockIdx.z;
    const void* input = part == 0 ? a.first : part == 1 ? a.second : a.third;
    Floats biasSums = {};
    for (Index row = blockIdx.x; row < a.shape.rows; row += gridDim.x) {
        const Pack<Value> values = own.load<Value>(input, row);
        // A row of `joined` is three rows of a part's width.
        own.store<Value>(a.joined, 3 * row + part, packOf([&](int i) { return values[i]; }));
        biasSums = packOf([&](int i) { return biasSums[i] + values[i]; });
    }
    own.addTo(a.biasGradient != nullptr ? a.biasGradient + part * a.shape.width : nullptr, biasSums);
}

}  // namespace wavtune::cuda
