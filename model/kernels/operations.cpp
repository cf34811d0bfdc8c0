#include "model/kernels/operations.h"

#include <ATen/ATen.h>

#include "model/kernels/reference/reference.h"
#include "model/kernels/upload.h"

namespace wavtune {

ActivationKernels activationKernelsOf(const KernelTable& kernels, speech::Activation activation) {
    return activation == speech::Activation::Gelu   ? kernels.gelu
           : activation == speech::Activation::Silu ? kernels.silu
                                                    : reference::activationKernels(activation);
}

at::Tensor applyLinear(const KernelTable& kernels, const at::Tensor& input, const Affine& layer) {
    const at::ScalarType type = input.scalar_type();
    // A convolution's weight serves as a matrix.
    const auto asMatrix = [](const at::Tensor& tensor) {
        return tensor.defined() ? tensor.detach().flatten(1) : tensor;
    };
    const at::Tensor weight = asMatrix(layer.weight);
    const at::Tensor output =
        kernels.matmul({input.detach(), weight.to(type).t(), layer.bias.detach().to(type)});
    const auto backward = [&kernels, weight, weightGradient = asMatrix(layer.weight.grad()),
                           kept = layer.weight.requires_grad() ? input.detach() : at::Tensor(),
                           reachesInput = input.requires_grad()](const at::Tensor& gradient) {
        if (kept.defined()) {
            kernels.addMatmul({weightGradient, gradient.t(), kept});
        }
        return Tensors{
            reachesInput ? kernels.matmul({gradient, weight.to(gradient.scalar_type())}) : at::Tensor(),
            kept.defined() ? gradient.sum(0, /*keepdim=*/false, at::kFloat) : at::Tensor()};
    };
    return attachToAutograd({output, backward}, {input, layer.bias});
}

at::Tensor gatherWindows(const at::Tensor& input, const std::vector<int64_t>& frames,
                         speech::Windows windows) {
    const int64_t zeroRow = input.size(0);
    std::vector<int64_t> rows;
    for (int64_t start = 0; const int64_t count : frames) {
        for (int64_t window = 0; window < windows.countIn(count); ++window) {
            for (int64_t tap = 0; tap < windows.kernel; ++tap) {
                const int64_t frame = window * windows.stride + tap - windows.padding();
                rows.push_back(frame >= 0 && frame < count ? start + frame : zeroRow);
            }
        }
        start += count;
    }
    return at::constant_pad_nd(input, {0, 0, 0, 1})
        .index_select(0, upload(rows, input.device()))
        .unflatten(0, {-1, windows.kernel});
}

at::Tensor applyDropout(const KernelTable& kernels, const at::Tensor& input, const Dropout& dropout) {
    if (dropout.rate == 0) {
        return input.to(at::kFloat);
    }
    const at::Tensor output = at::empty(input.sizes(), input.device());
    kernels.addNorm.forward({.branch = input.detach().contiguous(), .dropout = dropout, .sum = output});
    const auto backward = [&kernels, dropout, type = input.scalar_type()](const at::Tensor& gradient) {
        const at::Tensor inputGradient = at::empty_like(gradient, type);
        kernels.addNorm.backward(
            {.dropout = dropout, .sumGradient = gradient, .branchGradient = inputGradient});
        return Tensors{inputGradient};
    };
    return attachToAutograd({output, backward}, {input});
}

at::Tensor applyActivation(const KernelTable& kernels, speech::Activation activation, const at::Tensor& input,
                           const at::Tensor& bias) {
    const ActivationKernels sweeps = activationKernelsOf(kernels, activation);
    const at::Tensor values = input.detach().contiguous();
    const at::Tensor shift = bias.defined() ? bias.detach() : bias;
    const at::Tensor output = at::empty_like(values);
    sweeps.forward({.input = values, .bias = shift, .output = output});
    const auto backward = [sweeps, values, shift](const at::Tensor& gradient) {
        Tensors gradients = {at::empty_like(values), shift.defined() ? at::zeros_like(shift) : shift};
        sweeps.backward({values, shift, {}, gradient, gradients[0], gradients[1]});
        return gradients;
    };
    return attachToAutograd({output, backward}, {input, bias});
}

}  // namespace wavtune
