#include "model/kernels/cpu/cpu_kernels.h"

namespace wavtune::cpu {

KernelTable ownKernels() {
    const auto activation = [](simd::Nonlinearity kind) {
        return ActivationKernels{std::bind_front(activationForward, kind),
                                 std::bind_front(activationBackward, kind)};
    };
    return {.matmul = matmul,
            .addMatmul = addMatmul,
            .addNorm = {addNormForward, addNormBackward},
            .gelu = activation(simd::Nonlinearity::Gelu),
            .silu = activation(simd::Nonlinearity::Silu),
            .normGelu = normGelu,
            .attention = attention,
            .relativeAttention = relativeAttention,
            .causalConv = causalConv,
            .groupedConv = groupedConv};
}

}  // namespace wavtune::cpu
