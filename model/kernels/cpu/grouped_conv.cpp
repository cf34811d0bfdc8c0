#include <ATen/ATen.h>

#include "model/kernels/cpu/cpu_kernels.h"
#include "model/kernels/reference/reference.h"

namespace wavtune::cpu {
namespace {

/// A channels-last image that needs no padding is what oneDNN has a direct kernel for.
at::Tensor asImage(const at::Tensor& rows) {
    return reference::upcastIfSlow(rows).view({1, 1, rows.size(0), -1}).permute({0, 3, 1, 2});
}

at::Tensor asRows(const at::Tensor& image, at::ScalarType type) {
    return image.select(2, 0).squeeze(0).t().to(type).contiguous();
}

at::Tensor asFilter(const at::Tensor& weight) {
    return reference::upcastIfSlow(weight).unsqueeze(2);
}

/// oneDNN has no direct kernel for the gradient of so long a weight. One group's copies stay in the cache.
at::Tensor weightGradientOf(const at::Tensor& input, const at::Tensor& gradient, int64_t groups) {
    const Tensors inputs = input.chunk(groups, 1);
    Tensors results;
    for (const at::Tensor& group : gradient.chunk(groups, 1)) {
        results.push_back(reference::groupedConvWeightGradient(inputs[results.size()], group, matmul));
    }
    return at::cat(results);
}

}  // namespace

Differentiable groupedConv(const GroupedConv& conv) {
    const int64_t groups = conv.weight.size(0) / conv.weight.size(1);
    const at::Tensor output =
        at::conv2d(asImage(conv.input), asFilter(conv.weight), /*bias=*/{}, /*stride=*/1,
                   /*padding=*/at::IntArrayRef{0, 0}, /*dilation=*/1, groups);
    return {asRows(output, conv.input.scalar_type()), [conv, groups](const at::Tensor& gradient) {
                const at::Tensor inputGradient = std::get<0>(at::convolution_backward(
                    asImage(gradient), asImage(conv.input), asFilter(conv.weight), std::nullopt,
                    /*stride=*/{1, 1}, /*padding=*/{0, 0}, /*dilation=*/{1, 1}, /*transposed=*/false,
                    /*output_padding=*/{0, 0}, groups, {true, false, false}));
                return Tensors{asRows(inputGradient, gradient.scalar_type()),
                               weightGradientOf(conv.input, gradient, groups)};
            }};
}

}  // namespace wavtune::cpu
