#include "model/kernels/reference/reference.h"

#include <ATen/Context.h>

namespace wavtune::reference {

KernelTable kernelsFor(c10::Device device) {
    return {.device = device,
            .prefersFewLaunches = !device.is_cpu(),
            .matmul = matmul,
            .addMatmul = addMatmul,
            .addNorm = {addNormForward, addNormBackward},
            .gelu = activationKernels(speech::Activation::Gelu),
            .silu = activationKernels(speech::Activation::Silu),
            .normGelu = normGelu,
            .joinColumns = joinColumns,
            .adamW = adamW,
            .attention = attention,
            .relativeAttention = relativeAttention,
            .causalConv = causalConv,
            .ctcLoss = ctcLoss,
            .groupedConv = groupedConv};
}

void seedDevice(c10::Device device, RandomKey key) {
    at::Generator generator = at::globalContext().defaultGenerator(device);
    const std::scoped_lock lock(generator.mutex());
    generator.set_current_seed(key.bits());
}

}  // namespace wavtune::reference
