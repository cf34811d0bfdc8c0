#include <ATen/ATen.h>

#include "model/kernels/reference/reference.h"
#include "model/network/wav2vec2/blocks.h"

namespace wavtune {
namespace {

/// Four matmuls, attention and four sweeps, with a backward pass that is written by hand. The two norm styles
/// differ only in which join has which norm.
///
/// For the backward pass it keeps Q, K and V, the attention's output, the activation's input and the sums
/// that go into the norms. The sweeps compute the matmuls' inputs again on the way back.
class TransformerLayer : public Block {
public:
    using Block::Block;

    Boundary forward(const Boundary& input, const MicroBatch& microBatch) const override {
        Boundary carried = input;
        if (positionBiases_.defined()) {
            carried[kPositionBiases] = positionBiases_.clone();  // Later layers outlive this block's buffer.
        }
        const auto run = std::make_shared<Run>(startRun(carried, microBatch));
        const at::Tensor output = runForward(*run, carried, microBatch);
        const auto backward = [this, run](const at::Tensor& gradient) { return runBackward(*run, gradient); };
        return withHidden(carried, attachToAutograd({output, backward}, carried), microBatch);
    }

    int64_t matrixSize() const override {
        return 2 * config().hiddenSize * (2 * config().hiddenSize + config().intermediateSize);
    }

private:
    /// What the layer keeps of one micro-batch.
    struct Run {
        ResidualJoin beforeAttention;
        Dense qkv;
        Dense attentionOutput;
        ResidualJoin betweenBranches;
        FeedForward feedForward;
        ResidualJoin afterFeedForward;
        Differentiable attention;
    };

    Run startRun(const Boundary& carried, const MicroBatch& microBatch) const {
        const bool normFirst = config().normFirst;
        const auto join = [&](const Parameters& before, const char* place, const Parameters& norm,
                              bool feedsBranch) {
            const double rate = before.values.bias.defined() ? config().hiddenDropout : 0;
            return ResidualJoin(kernels(),
                                {before, dropoutAt(place, rate, microBatch), norm, config().normEpsilon,
                                 /*normalisesStream=*/!normFirst, computeDtype(), feedsBranch});
        };
        return {
            join({}, "input", normFirst ? attentionNorm_ : Parameters(), /*feedsBranch=*/true),
            dense(qkv_, carried, 0),
            dense(attentionOutput_, carried, 1),
            join(attentionOutput_, "attention", normFirst ? feedForwardNorm_ : attentionNorm_, true),
            {dense(expand_, carried, 2), dense(contract_, carried, 3), expand_,
             activationKernelsOf(kernels(), config().activation),
             dropoutAt("activation", config().activationDropout, microBatch)},
            join(contract_, "output", normFirst ? Parameters() : feedForwardNorm_, /*feedsBranch=*/false)};
    }

    at::Tensor runForward(Run& run, const Boundary& carried, const MicroBatch& microBatch) const {
        const bool keeps = at::GradMode::is_enabled();
        ResidualJoin::Output joined = run.beforeAttention.forward(carried[kHidden].detach(), {});
        run.attention = attend(run, std::exchange(joined.branchInput, {}), carried, microBatch);
        joined =
            run.betweenBranches.forward(joined.stream, run.attentionOutput.forward(run.attention.output));
        if (!keeps) {
            run.attention = {};
        }
        const at::Tensor contracted = run.feedForward.forward(std::move(joined.branchInput));
        return run.afterFeedForward.forward(joined.stream, contracted).stream;
    }

    /// Gives a gradient for each tensor of the boundary that runForward() was given.
    Tensors runBackward(Run& run, const at::Tensor& outputGradient) const {
        const bool overwrites = overwritesGradients();
        ResidualJoin::Gradients joined = run.afterFeedForward.backward(outputGradient, {}, false);

        Dense& expand = run.feedForward.expand();
        at::Tensor gradient = run.feedForward.inputGradient(std::move(joined.branchOutput), overwrites);
        joined = run.betweenBranches.backward(joined.stream, gradient, expand.needsInput());
        expand.addWeightGradients(std::exchange(joined.branchInput, {}), overwrites);

        gradient = run.attentionOutput.inputGradient(std::exchange(joined.branchOutput, {}));
        run.attentionOutput.addWeightGradients(run.attention.output, overwrites);
        Tensors byAttention = std::exchange(run.attention, {}).backward(gradient);
        gradient = run.qkv.inputGradient(joinQkvGradients(kernels(), byAttention, qkv_.gradients.bias));
        const bool hasPositionBias = byAttention.size() > kQkvCount;
        if (hasPositionBias) {
            gradient += byAttention[kGateInput];
        }
        joined = run.beforeAttention.backward(joined.stream, gradient, run.qkv.needsInput());
        run.qkv.addWeightGradients(joined.branchInput, overwrites);

        Tensors gradients(kCarriedCount);
        gradients[kHidden] = joined.stream;
        gradients[kPositionBiases] = hasPositionBias ? byAttention[kBiasTable] : at::Tensor();
        for (const Dense* matmul : {&run.qkv, &run.attentionOutput, &expand, &run.feedForward.contract()}) {
            std::ranges::copy(matmul->lowRankGradients(), std::back_inserter(gradients));
        }
        return gradients;
    }

    /// WavLM's further inputs to the attention.
    enum AttentionInput : size_t { kGateInput = kQkvCount, kBiasTable };

    Differentiable attend(Run& run, const at::Tensor& input, const Boundary& carried,
                          const MicroBatch& microBatch) const {
        Tensors inputs = run.qkv.forward(input, inComputeDtype(qkv_).bias)
                             .view({input.size(0), kQkvCount, config().heads, -1})
                             .unbind(1);
        const Dropout dropout = dropoutAt("weights", config().attentionDropout, microBatch);
        if (!isGated()) {
            return kernels().attention({inputs, microBatch, dropout});
        }
        inputs.insert(inputs.end(), {input, carried[kPositionBiases]});
        return traceWithAutograd(inputs, [&](const Tensors& traced) {
            return reference::attentionWithBias(
                {traced, microBatch, dropout}, gatesOf(traced[kGateInput]),
                traced[kBiasTable].index_select(0, microBatch.distanceBuckets).t());
        });
    }

    /// [heads, total frames]: WavLM's gate on the position bias, for each query.
    at::Tensor gatesOf(const at::Tensor& hidden) const {
        const at::Tensor byHead = hidden.to(at::kFloat).view({hidden.size(0) * config().heads, -1});
        const at::Tensor gates =
            applyLinear(kernels(), byHead, gate_).view({-1, config().heads, 2, 4}).sum(3).sigmoid();
        return (gates.select(2, 0) * (gates.select(2, 1) * gateScale_.view(-1) - 1) + 2).t();
    }

    bool isGated() const { return config().distanceBuckets > 0; }

    Linear qkv_ = linear({speech::wav2vec2::kQuery, speech::wav2vec2::kKey, speech::wav2vec2::kValue});
    Linear attentionOutput_ = linear({speech::wav2vec2::kAttentionOutput});
    Parameters attentionNorm_ = parameters({speech::wav2vec2::kAttentionNorm});
    Linear expand_ = linear({speech::wav2vec2::kIntermediate});
    Linear contract_ = linear({speech::wav2vec2::kFeedForwardOutput});
    Parameters feedForwardNorm_ = parameters({speech::wav2vec2::kFeedForwardNorm});
    // WavLM's, which autograd differentiates.
    Affine gate_ = isGated() ? affine(speech::wav2vec2::kGate) : Affine();
    at::Tensor gateScale_ = isGated() ? parameter(speech::wav2vec2::kGateScale) : at::Tensor();
    at::Tensor positionBiases_ =
        isGated() && layout().layer == 0 ? parameter(speech::wav2vec2::kPositionBiasTable) : at::Tensor();
};

}  // namespace

std::unique_ptr<Block> makeTransformerLayer(const BlockSetup& setup) {
    return std::make_unique<TransformerLayer>(setup);
}

}  // namespace wavtune
