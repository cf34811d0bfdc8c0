#include <ATen/ATen.h>

#include "model/kernels/reference/reference.h"
#include "model/kernels/upload.h"

namespace wavtune::reference {

// Tap by tap, so that no copy of the input is kept for each.
Differentiable causalConv(const CausalConv& conv) {
    const at::Tensor places = placesOf(conv.clips).unsqueeze(1);
    const int64_t rows = conv.input.size(0);
    const int64_t reach = std::min(conv.weight.size(0), rows);
    const at::Tensor output = at::zeros(conv.input.sizes(), conv.weight.options());
    for (int64_t delay = 0; delay < reach; ++delay) {
        output.slice(0, delay).addcmul_(
            conv.input.slice(0, 0, rows - delay) * places.slice(0, delay).ge(delay), conv.weight[-1 - delay]);
    }
    return {output, [=, input = conv.input, weight = conv.weight](const at::Tensor& outputGradient) {
                const at::Tensor inputGradient = at::zeros_like(outputGradient);
                const at::Tensor weightGradient = at::zeros_like(weight);
                for (int64_t delay = 0; delay < reach; ++delay) {
                    const at::Tensor reached =
                        outputGradient.slice(0, delay) * places.slice(0, delay).ge(delay);
                    inputGradient.slice(0, 0, rows - delay).addcmul_(reached, weight[-1 - delay]);
                    weightGradient[-1 - delay].copy_((reached * input.slice(0, 0, rows - delay)).sum(0));
                }
                return Tensors{inputGradient.to(input.scalar_type()), weightGradient};
            }};
}

}  // namespace wavtune::reference
