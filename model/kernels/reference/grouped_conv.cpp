// Unfolding the input for 128 taps would copy it 128 times. So tap `fine * a + b` is split in two: the input
// is copied for each of 16 values of `b`, and the matmul gives a partial result for each of 8 values of `a`.

#include <ATen/ATen.h>

#include "core/speech/wav2vec2/activation_bytes.h"
#include "model/kernels/reference/reference.h"

namespace wavtune::reference {
namespace {

/// [steps, groups * width] to [groups, rows, count * width]. Copy `i` is shifted by `i * shift` steps.
at::Tensor shiftedCopies(const at::Tensor& values, int64_t groups, int64_t count, int64_t shift) {
    const int64_t width = values.size(1) / groups;
    const int64_t rows = values.size(0) - (count - 1) * shift;
    const int64_t step = values.stride(0);
    return values.as_strided({groups, rows, count, width}, {width, step, shift * step, 1})
        .contiguous()
        .flatten(2);
}

/// The copies that the gradients of both the input and the weight are made from.
at::Tensor copiesOfGradient(const at::Tensor& outputGradient, int64_t groups, int64_t kernel) {
    const at::Tensor padded = at::constant_pad_nd(outputGradient, {0, 0, kernel - 1, kernel - 1});
    return shiftedCopies(padded, groups, speech::fineTapsOf(kernel), 1);
}

/// `copies` are the input's, one for each fine tap. `weight` is [groups, outputs, inputs, kernel].
at::Tensor convolveCopies(const at::Tensor& copies, const at::Tensor& weight) {
    const int64_t groups = weight.size(0);
    const int64_t width = weight.size(1);
    const int64_t fine = speech::fineTapsOf(weight.size(3));
    const int64_t coarse = weight.size(3) / fine;
    const at::Tensor taps =
        weight.unflatten(3, {coarse, fine}).permute({0, 4, 2, 3, 1}).reshape({groups, fine * width, -1});
    const at::Tensor partial = matmul({copies, taps}).contiguous();
    const int64_t row = coarse * width;
    const int64_t steps = copies.size(1) - (coarse - 1) * fine;
    return partial
        .as_strided({steps, groups, coarse, width}, {row, copies.size(1) * row, fine * row + width, 1})
        .sum(2)
        .reshape({steps, -1});
}

at::Tensor weightGradientFrom(const at::Tensor& input, const at::Tensor& gradientCopies, int64_t kernel,
                              const Kernel<Matmul, at::Tensor>& multiply) {
    const int64_t groups = gradientCopies.size(0);
    const int64_t width = input.size(1) / groups;
    const int64_t fine = speech::fineTapsOf(kernel);
    const at::Tensor padded = at::constant_pad_nd(input, {0, 0, kernel - fine, kernel - fine});
    const at::Tensor product = multiply(
        {shiftedCopies(padded, groups, kernel / fine, fine).mT().squeeze(0), gradientCopies.squeeze(0)});
    // As [groups, coarse tap, input, fine tap, output], with the fine taps in reverse.
    return product.reshape({groups, -1, width, fine, width})
        .flip(3)
        .permute({0, 4, 2, 1, 3})
        .reshape({groups * width, width, kernel});
}

}  // namespace

at::Tensor groupedConvWeightGradient(const at::Tensor& input, const at::Tensor& outputGradient,
                                     const Kernel<Matmul, at::Tensor>& multiply) {
    const int64_t kernel = input.size(0) - outputGradient.size(0) + 1;
    return weightGradientFrom(input, copiesOfGradient(outputGradient, /*groups=*/1, kernel), kernel,
                              multiply);
}

Differentiable groupedConv(const GroupedConv& conv) {
    const at::Tensor weight = conv.weight.unflatten(0, {-1, conv.weight.size(1)});
    const int64_t groups = weight.size(0);
    const int64_t kernel = weight.size(3);
    return {convolveCopies(shiftedCopies(conv.input, groups, speech::fineTapsOf(kernel), 1), weight),
            [=, input = conv.input](const at::Tensor& gradient) {
                const at::Tensor copies = copiesOfGradient(gradient, groups, kernel);
                return Tensors{convolveCopies(copies, weight.transpose(1, 2).flip(3)),
                               weightGradientFrom(input, copies, kernel, matmul)};
            }};
}

}  // namespace wavtune::reference
