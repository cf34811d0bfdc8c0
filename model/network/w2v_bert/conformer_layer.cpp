#include <ATen/ATen.h>

#include "model/network/w2v_bert/blocks.h"

namespace wavtune {
namespace {

namespace bert = speech::w2v_bert;

/// Four branches on one residual stream: half a feed-forward block, attention, the convolution module, and
/// half of another feed-forward block. The backward pass is written by hand, as a transformer layer's is.
class ConformerLayer : public Block {
public:
    using Block::Block;

    Boundary forward(const Boundary& input, const MicroBatch& microBatch) const override {
        const auto run = std::make_shared<Run>(startRun(input, microBatch));
        const at::Tensor output = runForward(*run, input[kHidden].detach(), microBatch);
        const auto backward = [this, run](const at::Tensor& gradient) { return runBackward(*run, gradient); };
        return withHidden(input, attachToAutograd({output, backward}, input), microBatch);
    }

    int64_t matrixSize() const override {
        return config().hiddenSize * (7 * config().hiddenSize + 4 * config().intermediateSize);
    }

private:
    struct FeedForwardWeights {
        Parameters norm;
        Linear expand;
        Linear contract;
    };

    /// What the layer keeps of one micro-batch, in the order of the forward pass.
    struct Run {
        ResidualJoin beforeFirst;
        FeedForward first;
        ResidualJoin beforeAttention;
        Dense qkv;
        Dense attentionOutput;
        ResidualJoin beforeConv;
        Dense gatedPointwise;
        ResidualJoin afterDepthwise;  ///< only a norm
        Dense lastPointwise;
        ResidualJoin beforeSecond;
        FeedForward second;
        ResidualJoin last;
        Differentiable attention;
        at::Tensor gateInput;  ///< [total frames, 2 * hidden size]
        decltype(Differentiable::backward) depthwiseBackward;
        at::Tensor convolved;  ///< after its norm, and before the activation
    };

    Run startRun(const Boundary& carried, const MicroBatch& microBatch) const {
        const auto dropout = [&](const char* place, double rate, double scale = 1) {
            Dropout drawn = dropoutAt(place, rate, microBatch);
            drawn.scale = scale;
            return drawn;
        };
        const auto join = [&](const Parameters& before, const Dropout& drawn, const Parameters& norm,
                              bool isLast = false) {
            return ResidualJoin(kernels(),
                                {before, drawn, norm, config().normEpsilon, /*normalisesStream=*/isLast,
                                 computeDtype(), /*feedsBranch=*/!isLast});
        };
        const auto feedForward = [&](const FeedForwardWeights& weights, size_t place, const char* name) {
            return FeedForward(dense(weights.expand, carried, place),
                               dense(weights.contract, carried, place + 1), weights.expand, activation_,
                               dropout(name, config().activationDropout));
        };
        return {join({}, {}, first_.norm),
                feedForward(first_, 2, "first activation"),
                join(first_.contract, dropout("first", config().hiddenDropout, 0.5), attentionNorm_),
                dense(qkv_, carried, 0),
                dense(attentionOutput_, carried, 1),
                join(attentionOutput_, dropout("attention", config().attentionDropout), convNorm_),
                dense(gatedPointwise_),
                join({}, {}, depthwiseNorm_),
                dense(lastPointwise_),
                join({}, dropout("conv", config().convDropout), second_.norm),
                feedForward(second_, 4, "second activation"),
                join(second_.contract, dropout("second", config().hiddenDropout, 0.5), finalNorm_,
                     /*isLast=*/true)};
    }

    at::Tensor runForward(Run& run, const at::Tensor& input, const MicroBatch& microBatch) const {
        ResidualJoin::Output joined = run.beforeFirst.forward(input, {});
        joined = run.beforeAttention.forward(joined.stream, run.first.forward(std::move(joined.branchInput)));
        joined =
            run.beforeConv.forward(joined.stream, attend(run, std::move(joined.branchInput), microBatch));
        joined =
            run.beforeSecond.forward(joined.stream, convolve(run, std::move(joined.branchInput), microBatch));
        return run.last.forward(joined.stream, run.second.forward(std::move(joined.branchInput))).stream;
    }

    at::Tensor attend(Run& run, at::Tensor input, const MicroBatch& microBatch) const {
        const Tensors qkv = run.qkv.forward(std::exchange(input, {}), inComputeDtype(qkv_).bias)
                                .unflatten(1, {kQkvCount, config().heads, -1})
                                .unbind(1);
        const Differentiable attention = kernels().relativeAttention(
            {{qkv, microBatch, dropoutAt("weights", config().attentionDropout, microBatch)},
             distances_.detach(),
             own_.leftDistance});
        if (at::GradMode::is_enabled()) {
            run.attention = attention;
        }
        return run.attentionOutput.forward(attention.output);
    }

    at::Tensor convolve(Run& run, at::Tensor input, const MicroBatch& microBatch) const {
        const at::Tensor gateInput = run.gatedPointwise.forward(std::exchange(input, {}));
        const Differentiable depthwise = kernels().causalConv(
            {at::glu(gateInput, 1), depthwise_.detach().squeeze(1).t().contiguous(), microBatch});
        const at::Tensor convolved = run.afterDepthwise.forward(depthwise.output, {}).branchInput;
        const bool keeps = at::GradMode::is_enabled();
        if (keeps) {
            run.gateInput = gateInput;
            run.depthwiseBackward = depthwise.backward;
            run.convolved = convolved;
        }
        const at::Tensor activated = keeps ? at::empty_like(convolved) : convolved;
        activation_.forward({.input = convolved, .output = activated});
        return run.lastPointwise.forward(activated);
    }

    /// Gives a gradient for each tensor of the boundary that forward() was given.
    Tensors runBackward(Run& run, const at::Tensor& outputGradient) const {
        const bool overwrites = overwritesGradients();
        ResidualJoin::Gradients joined = run.last.backward(outputGradient, {}, false);
        // From the gradient of a branch's input, through the join before it. That computes the input again.
        const auto throughJoin = [&](ResidualJoin& join, const at::Tensor& gradient, Dense& firstMatmul) {
            joined = join.backward(joined.stream, gradient, firstMatmul.needsInput());
            firstMatmul.addWeightGradients(std::exchange(joined.branchInput, {}), overwrites);
        };
        throughJoin(run.beforeSecond, run.second.inputGradient(std::move(joined.branchOutput), overwrites),
                    run.second.expand());
        throughJoin(run.beforeConv, convolveBackward(run, std::move(joined.branchOutput)),
                    run.gatedPointwise);
        throughJoin(run.beforeAttention, attendBackward(run, std::move(joined.branchOutput)), run.qkv);
        throughJoin(run.beforeFirst, run.first.inputGradient(std::move(joined.branchOutput), overwrites),
                    run.first.expand());

        Tensors gradients(kCarriedCount);
        gradients[kHidden] = joined.stream;
        for (const Dense* matmul : {&run.qkv, &run.attentionOutput, &run.first.expand(),
                                    &run.first.contract(), &run.second.expand(), &run.second.contract()}) {
            std::ranges::copy(matmul->lowRankGradients(), std::back_inserter(gradients));
        }
        return gradients;
    }

    at::Tensor convolveBackward(Run& run, at::Tensor outputGradient) const {
        // In place, as in a feed-forward block.
        at::Tensor gradient = run.lastPointwise.inputGradient(std::exchange(outputGradient, {}));
        activation_.backward({.input = run.convolved,
                              .outputGradient = gradient,
                              .inputGradient = gradient,
                              .output = trainable() ? run.convolved : at::Tensor()});
        run.lastPointwise.addWeightGradients(std::exchange(run.convolved, {}), overwritesGradients());
        gradient = run.afterDepthwise.backward({}, gradient, false).stream;
        const Tensors byDepthwise = std::exchange(run.depthwiseBackward, {})(std::exchange(gradient, {}));
        if (trainable()) {
            depthwise_.grad().squeeze(1).add_(byDepthwise[1].t());
        }
        return run.gatedPointwise.inputGradient(
            at::glu_backward(byDepthwise[0], std::exchange(run.gateInput, {}), 1));
    }

    at::Tensor attendBackward(Run& run, at::Tensor outputGradient) const {
        const at::Tensor gradient = run.attentionOutput.inputGradient(std::exchange(outputGradient, {}));
        run.attentionOutput.addWeightGradients(run.attention.output, overwritesGradients());
        Tensors byAttention = std::exchange(run.attention, {}).backward(gradient);
        if (trainable()) {
            distances_.grad().add_(byAttention.back());
        }
        return run.qkv.inputGradient(joinQkvGradients(kernels(), byAttention, qkv_.gradients.bias));
    }

    FeedForwardWeights feedForwardWeights(const std::string& name) {
        return {parameters({name + bert::kNormSuffix}), linear({name + bert::kIntermediate}),
                linear({name + bert::kOutput})};
    }

    const speech::W2vBert& own_ = speech::w2vBertOf(config());
    ActivationKernels activation_ = activationKernelsOf(kernels(), config().activation);
    FeedForwardWeights first_ = feedForwardWeights(bert::kFirstFeedForward);
    Parameters attentionNorm_ = parameters({bert::kAttentionNorm});
    Linear qkv_ = linear({bert::kQuery, bert::kKey, bert::kValue});
    at::Tensor distances_ = parameter(bert::kDistances);
    Linear attentionOutput_ = linear({bert::kAttentionOutput});
    Parameters convNorm_ = parameters({bert::kConvNorm});
    Linear gatedPointwise_ = linear({bert::kGatedPointwise}, /*hasBias=*/false);
    at::Tensor depthwise_ = parameter(bert::kDepthwise);
    Parameters depthwiseNorm_ = parameters({bert::kDepthwiseNorm});
    Linear lastPointwise_ = linear({bert::kLastPointwise}, /*hasBias=*/false);
    FeedForwardWeights second_ = feedForwardWeights(bert::kSecondFeedForward);
    Parameters finalNorm_ = parameters({bert::kFinalNorm});
};

}  // namespace

std::unique_ptr<Block> makeConformerLayer(const BlockSetup& setup) {
    return std::make_unique<ConformerLayer>(setup);
}

}  // namespace wavtune
