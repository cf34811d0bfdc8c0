#include "model/network/common/sublayers.h"

#include <ATen/ATen.h>

namespace wavtune {
namespace {

at::Tensor emptyIf(bool isNeeded, const at::Tensor& shaped, at::ScalarType type = at::kFloat) {
    return isNeeded ? at::empty_like(shaped, type) : at::Tensor();
}

}  // namespace

Dense::Dense(const KernelTable& kernels, at::Tensor weight, at::Tensor weightGradient, at::TensorList lowRank)
    : kernels_(kernels), weight_(std::move(weight)), weightGradient_(std::move(weightGradient)) {
    if (!lowRank.empty()) {
        down_ = lowRank[0].detach().to(weight_.scalar_type());
        up_ = lowRank[1].detach().to(weight_.scalar_type());
    }
}

at::Tensor Dense::forward(const at::Tensor& input, const at::Tensor& bias) {
    at::Tensor output = kernels_.matmul({input, weight_.t(), bias});
    if (down_.defined()) {
        lowRankHidden_ = kernels_.matmul({input, down_.t()});
        kernels_.addMatmul({output, lowRankHidden_, up_.t()});
    }
    return output;
}

at::Tensor Dense::inputGradient(const at::Tensor& outputGradient) {
    outputGradient_ = outputGradient;
    at::Tensor gradient = kernels_.matmul({outputGradient, weight_});
    if (down_.defined()) {
        lowRankHiddenGradient_ = kernels_.matmul({outputGradient, up_});
        kernels_.addMatmul({gradient, lowRankHiddenGradient_, down_});
    }
    return gradient;
}

void Dense::addWeightGradients(const at::Tensor& input, bool overwrites) {
    const at::Tensor transposed = std::exchange(outputGradient_, {}).t();
    if (weightGradient_.defined()) {
        kernels_.addMatmul({weightGradient_, transposed, input, overwrites});
    }
    if (down_.defined()) {
        lowRankGradients_ = {at::empty_like(down_, at::kFloat), at::empty_like(up_, at::kFloat)};
        kernels_.addMatmul({lowRankGradients_[0], lowRankHiddenGradient_.t(), input, /*overwrites=*/true});
        kernels_.addMatmul({lowRankGradients_[1], transposed, lowRankHidden_, /*overwrites=*/true});
    }
}

at::Tensor FeedForward::forward(at::Tensor input) {
    at::Tensor expanded = expand_.forward(std::exchange(input, {}));
    const bool keeps = at::GradMode::is_enabled();
    const at::Tensor activated = keeps ? at::empty_like(expanded) : expanded;
    activation_.forward({expanded, bias_.values.bias, dropout_, activated});
    expanded_ = keeps ? std::move(expanded) : at::Tensor();
    return contract_.forward(activated);
}

at::Tensor FeedForward::inputGradient(at::Tensor outputGradient, bool overwrites) {
    // In place: the gradient passes through the activation, and `expanded_` becomes its output.
    const at::Tensor gradient = contract_.inputGradient(std::exchange(outputGradient, {}));
    activation_.backward({expanded_, bias_.values.bias, dropout_, gradient, gradient, bias_.gradients.bias,
                          contract_.needsInput() ? expanded_ : at::Tensor()});
    contract_.addWeightGradients(std::exchange(expanded_, {}), overwrites);
    return expand_.inputGradient(gradient);
}

at::Tensor joinQkvGradients(const KernelTable& kernels, Tensors& byAttention,
                            const at::Tensor& biasGradient) {
    JoinColumns sweep{.biasGradient = biasGradient};
    for (size_t i = 0; i < kQkvCount; ++i) {
        sweep.parts.push_back(std::exchange(byAttention[i], {}).contiguous().flatten(1));
    }
    sweep.joined = sweep.parts[0].new_empty({sweep.parts[0].size(0), 3 * sweep.parts[0].size(1)});
    kernels.joinColumns(sweep);
    return sweep.joined;
}

ResidualJoin::Output ResidualJoin::forward(const at::Tensor& stream, const at::Tensor& branchOutput) {
    followsBranch_ = branchOutput.defined();
    const bool normalisesStream = hasNorm() && setup_.normalisesStream;
    const bool keepsSum = at::GradMode::is_enabled() && (hasNorm() || setup_.feedsBranch);
    const bool streamFeedsBranch = setup_.type == at::kFloat && (normalisesStream || !hasNorm());
    const AddNormForward sweep{
        .residual = stream,
        .branch = branchOutput,
        .bias = setup_.bias.values.bias,
        .dropout = setup_.dropout,
        .norm = setup_.norm.values,
        .epsilon = setup_.epsilon,
        .sum = emptyIf(followsBranch_ && (keepsSum || !normalisesStream), stream),
        .normed = emptyIf(normalisesStream, stream),
        .matmulInput = emptyIf(setup_.feedsBranch && !streamFeedsBranch, stream, setup_.type)};
    if (firstDefined({sweep.sum, sweep.normed, sweep.matmulInput}).defined()) {
        kernels_.addNorm.forward(sweep);
    }
    sum_ = keepsSum ? firstDefined({sweep.sum, stream}) : at::Tensor();
    const at::Tensor joined = firstDefined({sweep.normed, sweep.sum, stream});
    return {joined, firstDefined({sweep.matmulInput, joined})};
}

ResidualJoin::Gradients ResidualJoin::backward(const at::Tensor& streamGradient,
                                               const at::Tensor& branchInputGradient, bool needsBranchInput) {
    const at::Tensor sum = std::exchange(sum_, {});
    const bool normalisesStream = hasNorm() && setup_.normalisesStream;
    const bool recomputes = needsBranchInput && (hasNorm() || setup_.type != at::kFloat);
    const at::Tensor shaped = firstDefined({streamGradient, branchInputGradient});
    const AddNormBackward sweep{.sum = hasNorm() || recomputes ? sum : at::Tensor(),
                                .dropout = setup_.dropout,
                                .norm = setup_.norm.values,
                                .epsilon = setup_.epsilon,
                                .sumGradient = normalisesStream ? at::Tensor() : streamGradient,
                                .normedGradient = normalisesStream ? streamGradient : at::Tensor(),
                                .matmulInputGradient = branchInputGradient,
                                .residualGradient = emptyIf(hasNorm() || setup_.feedsBranch, shaped),
                                .branchGradient = emptyIf(followsBranch_, shaped, setup_.type),
                                .biasGradient = setup_.bias.gradients.bias,
                                .normGradient = setup_.norm.gradients,
                                .matmulInput = emptyIf(recomputes, shaped, setup_.type)};
    kernels_.addNorm.backward(sweep);
    return {firstDefined({sweep.residualGradient, streamGradient}), sweep.branchGradient,
            firstDefined({sweep.matmulInput, sum})};
}

}  // namespace wavtune
