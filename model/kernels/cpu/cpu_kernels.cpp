#include "model/kernels/cpu/cpu_kernels.h"

namespace wavtune::cpu {

KernelTable ownKernels() {
    return {.matmul = matmul,
            .addMatmul = addMatmul,
            .addNorm = {addNormForward, addNormBackward},
            .gelu = {geluForward, geluBackward},
            .normGelu = normGelu,
            .attention = attention,
            .groupedConv = groupedConv};
}

}  // namespace wavtune::cpu
