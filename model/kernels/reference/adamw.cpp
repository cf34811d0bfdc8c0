#include <ATen/ATen.h>

#include "model/kernels/reference/reference.h"

namespace wavtune::reference {

void adamW(const AdamWStep& step) {
    const at::Tensor count = at::full({}, step.step, step.weights.options());
    const at::Tensor divisor = at::full({}, step.gradientDivisor, step.weights.options());
    const auto update = [&](int64_t from, int64_t to, double decay) {
        if (from < to) {
            at::_fused_adamw_({step.weights.slice(0, from, to)}, {step.gradients.slice(0, from, to)},
                              {step.expAvg.slice(0, from, to)}, {step.expAvgSq.slice(0, from, to)}, {},
                              {count}, step.learningRate, step.beta1, step.beta2, decay, step.epsilon,
                              /*amsgrad=*/false, /*maximize=*/false, /*grad_scale=*/divisor);
        }
    };
    update(0, step.decayedCount, step.weightDecay);
    update(step.decayedCount, step.weights.numel(), 0);
    if (step.halfWeights.defined()) {
        step.halfWeights.copy_(step.weights);
    }
}

}  // namespace wavtune::reference
