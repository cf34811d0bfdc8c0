#include "model/kernels/linear.h"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

namespace wavtune {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct AccumulatingLinear : torch::autograd::Function<AccumulatingLinear> {
    static at::Tensor forward(AutogradContext* context, const at::Tensor& input, const at::Tensor& weight,
                              const at::Tensor& bias) {
        context->save_for_backward({input, weight});
        return at::addmm(bias.to(input.scalar_type()), input, weight.to(input.scalar_type()).t());
    }

    static variable_list backward(AutogradContext* context, const variable_list& gradients) {
        const variable_list saved = context->get_saved_variables();
        const at::Tensor& input = saved[0];
        const at::Tensor& weight = saved[1];
        const at::Tensor& gradient = gradients[0];
        if (gradient.scalar_type() == at::kFloat) {
            weight.mutable_grad().addmm_(gradient.t(), input);
        } else {
            weight.mutable_grad().add_(gradient.t().mm(input));
        }
        return {gradient.mm(weight.to(gradient.scalar_type())), {}, gradient.sum(0, false, at::kFloat)};
    }
};

}  // namespace

at::Tensor applyLinear(const at::Tensor& input, const Affine& layer) {
    return AccumulatingLinear::apply(input, layer.weight, layer.bias);
}

}  // namespace wavtune
