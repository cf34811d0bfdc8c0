#include <ATen/ATen.h>

#include "model/kernels/reference/reference.h"

namespace wavtune::reference {
namespace {

/// What dropout multiplies each element by. A CPU draws the mask that our own kernels do, so that they can be
/// compared. Elsewhere ATen's generator draws another, as the hash would take twenty launches.
at::Tensor dropoutFactors(const at::Tensor& like, const Dropout& dropout) {
    at::Tensor factors = at::empty(like.sizes(), like.device());
    const DropoutMask mask = dropout.mask();
    if (!like.is_cpu()) {
        seedDevice(like.device(), dropout.key);
        return factors.bernoulli_(1 - dropout.rate).mul_(dropout.rate < 1 ? mask.scale : 0);
    }
    auto* values = factors.data_ptr<float>();
    for (int64_t i = 0, count = factors.numel(); i < count; ++i) {
        values[i] = mask.factorOf(mask.bitsOf(static_cast<unsigned>(i) / 2), i % 2 == 1);
    }
    return factors;
}

at::Tensor dropped(const at::Tensor& values, const Dropout& dropout) {
    return dropout.rate > 0     ? values * dropoutFactors(values, dropout)
           : dropout.scale != 1 ? values * dropout.scale
                                : values;
}

/// In fp32. Either may be undefined.
at::Tensor plus(const at::Tensor& left, const at::Tensor& right) {
    const at::Tensor first = firstDefined({left, right});
    return left.defined() && right.defined() ? left.to(at::kFloat) + right
           : first.defined()                 ? first.to(at::kFloat)
                                             : first;
}

at::Tensor normalised(const at::Tensor& values, const Affine& norm, double epsilon) {
    return norm.weight.defined() ? at::layer_norm(values, values.size(1), norm.weight, norm.bias, epsilon)
                                 : values;
}

void store(const at::Tensor& output, const at::Tensor& values) {
    if (output.defined()) {
        output.copy_(values);
    }
}

void addColumnSums(const at::Tensor& sums, const at::Tensor& values) {
    if (sums.defined()) {
        sums.add_(values.sum(0, /*keepdim=*/false, at::kFloat));
    }
}

at::Tensor activated(const at::Tensor& input, speech::Activation activation) {
    switch (activation) {
    case speech::Activation::GeluTanh:
        return at::gelu(input, "tanh");
    case speech::Activation::Relu:
        return at::relu(input);
    case speech::Activation::Silu:
        return at::silu(input);
    case speech::Activation::Gelu:
        break;
    }
    return at::gelu(input);
}

at::Tensor activationGradient(const at::Tensor& outputGradient, const at::Tensor& input,
                              speech::Activation activation) {
    switch (activation) {
    case speech::Activation::GeluTanh:
        return at::gelu_backward(outputGradient, input, "tanh");
    case speech::Activation::Relu:
        return at::threshold_backward(outputGradient, input, 0);
    case speech::Activation::Silu:
        return at::silu_backward(outputGradient, input);
    case speech::Activation::Gelu:
        break;
    }
    return at::gelu_backward(outputGradient, input);
}

}  // namespace

void addNormForward(const AddNormForward& sweep) {
    const at::Tensor sum = sweep.branch.defined()
                               ? plus(sweep.residual, dropped(plus(sweep.branch, sweep.bias), sweep.dropout))
                               : sweep.residual;
    const at::Tensor normed = normalised(sum, sweep.norm, sweep.epsilon);
    store(sweep.sum, sum);
    store(sweep.normed, normed);
    store(sweep.matmulInput, normed);
}

void addNormBackward(const AddNormBackward& sweep) {
    at::Tensor gradient = plus(sweep.normedGradient, sweep.matmulInputGradient);
    if (sweep.norm.weight.defined()) {
        const int64_t width = sweep.sum.size(1);
        const auto [normed, mean, rstd] =
            at::native_layer_norm(sweep.sum, width, sweep.norm.weight, sweep.norm.bias, sweep.epsilon);
        const bool isTrained = sweep.normGradient.weight.defined();
        const auto [bySum, byWeight, byBias] =
            at::native_layer_norm_backward(gradient, sweep.sum, width, mean, rstd, sweep.norm.weight,
                                           sweep.norm.bias, {true, isTrained, isTrained});
        if (isTrained) {
            sweep.normGradient.weight.add_(byWeight);
            sweep.normGradient.bias.add_(byBias);
        }
        gradient = bySum;
        store(sweep.matmulInput, normed);
    } else {
        store(sweep.matmulInput, sweep.sum);
    }
    gradient = plus(gradient, sweep.sumGradient);
    store(sweep.residualGradient, gradient);
    if (sweep.branchGradient.defined()) {
        gradient = dropped(gradient, sweep.dropout);
        store(sweep.branchGradient, gradient);
        addColumnSums(sweep.biasGradient, gradient);
    }
}

ActivationKernels activationKernels(speech::Activation activation) {
    const auto forward = [activation](const ActivationForward& sweep) {
        store(sweep.output, dropped(activated(plus(sweep.input, sweep.bias), activation), sweep.dropout));
    };
    const auto backward = [activation, forward](const ActivationBackward& sweep) {
        const at::Tensor gradient =
            activationGradient(dropped(sweep.outputGradient.to(at::kFloat), sweep.dropout),
                               plus(sweep.input, sweep.bias), activation);
        if (sweep.output.defined()) {
            forward({sweep.input, sweep.bias, sweep.dropout, sweep.output});
        }
        store(sweep.inputGradient, gradient);
        addColumnSums(sweep.biasGradient, gradient);
    };
    return {forward, backward};
}

void normGelu(const NormGelu& sweep) {
    const at::Tensor input = sweep.conv.weight.defined()
                                 ? matmul({sweep.input, sweep.conv.weight.t(), sweep.conv.bias})
                                 : sweep.input.to(at::kFloat);
    store(sweep.output, at::gelu(normalised(input, sweep.norm, sweep.epsilon)));
}

void joinColumns(const JoinColumns& sweep) {
    at::Tensor joined = sweep.joined;
    addColumnSums(sweep.biasGradient, at::cat_out(joined, sweep.parts, 1));
}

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
