#include "model/engine/adamw.h"

#include "core/base/activity.h"

namespace wavtune {

AdamW::AdamW(ModelState& state, const KernelTable& kernels, const config::OptimizerSettings& settings,
             std::vector<int64_t> stepCounts, Profile* profile)
    : state_(state),
      kernels_(kernels),
      profile_(profile),
      settings_(settings),
      stepCounts_(std::move(stepCounts)) {
    stepCounts_.resize(state.sharding.blocks.size());
}

void AdamW::step(const BlockList& blocks, double divisor, double norm, double learningRate) {
    beginActivity("updating the weights");
    const double clipping =
        settings_.maxGradNorm > 0 ? std::min(1.0, settings_.maxGradNorm / (norm + 1e-6)) : 1;
    BlockList trained;
    std::ranges::copy_if(blocks, std::back_inserter(trained), &Block::trainable);
    prefetch(*trained.front());
    for (size_t i = 0; i < trained.size(); ++i) {
        if (i + 1 < trained.size()) {
            prefetch(*trained[i + 1]);
        }
        Profile::time(profile_, "optimizer", [&] { update(*trained[i], divisor / clipping, learningRate); });
        state_.weights.publish(*trained[i], /*isHalfCopyFresh=*/true);
        noteProgress();
    }
}

void AdamW::prefetch(const Block& block) {
    for (Slices* slices :
         {&state_.weights.slices(), &state_.gradients.slices(), state_.expAvg.get(), state_.expAvgSq.get()}) {
        slices->prefetch(block.index());
    }
}

void AdamW::update(const Block& block, double divisor, double learningRate) {
    const size_t index = block.index();
    const at::Tensor weights = state_.weights.slices().take(index);
    const int64_t decayed = settings_.decaysAll ? block.layout().size : block.layout().decayedSize;
    kernels_.adamW(
        {.weights = weights,
         .gradients = state_.gradients.slices().take(index),
         .expAvg = state_.expAvg->take(index),
         .expAvgSq = state_.expAvgSq->take(index),
         .halfWeights = state_.weights.ownHalfCopy(block),
         .decayedCount = std::clamp<int64_t>(decayed - state_.sharding.ownStart(block), 0, weights.numel()),
         .step = ++stepCounts_[index],
         .gradientDivisor = divisor,
         .learningRate = learningRate,
         .beta1 = settings_.beta1,
         .beta2 = settings_.beta2,
         .epsilon = settings_.epsilon,
         .weightDecay = settings_.weightDecay});
    state_.expAvg->putBack(index);
    state_.expAvgSq->putBack(index);
}

}  // namespace wavtune
