#include "model/engine/adamw.h"

#include "core/base/activity.h"

namespace wavtune {

AdamW::AdamW(ModelState& state, const KernelTable& kernels, const Options& options,
             std::vector<int64_t> stepCounts, Profile* profile)
    : state_(state),
      kernels_(kernels),
      profile_(profile),
      beta1_(options.number("adam_beta1")),
      beta2_(options.number("adam_beta2")),
      epsilon_(options.number("adam_epsilon")),
      weightDecay_(options.number("weight_decay")),
      decaysAll_(options.flag("decay_all_parameters")),
      maxNorm_(options.number("max_grad_norm")),
      stepCounts_(std::move(stepCounts)) {
    stepCounts_.resize(state.sharding.stages.size());
}

void AdamW::step(const StageList& stages, double divisor, double norm, double learningRate) {
    beginActivity("updating the weights");
    const double clipping = maxNorm_ > 0 ? std::min(1.0, maxNorm_ / (norm + 1e-6)) : 1;
    StageList trained;
    std::ranges::copy_if(stages, std::back_inserter(trained), &Stage::trainable);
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

void AdamW::prefetch(const Stage& stage) {
    for (Slices* slices : {&state_.weights.slices(), &state_.gradients.slices(), state_.means.get(),
                           state_.meanSquares.get()}) {
        slices->prefetch(stage.index());
    }
}

void AdamW::update(const Stage& stage, double divisor, double learningRate) {
    const size_t index = stage.index();
    const at::Tensor weights = state_.weights.slices().take(index);
    const int64_t decayed = decaysAll_ ? stage.layout().size : stage.layout().decayedSize;
    kernels_.adamW(
        {.weights = weights,
         .gradients = state_.gradients.slices().take(index),
         .expAvg = state_.means->take(index),
         .expAvgSq = state_.meanSquares->take(index),
         .halfWeights = state_.weights.ownHalfCopy(stage),
         .decayedCount = std::clamp<int64_t>(decayed - state_.sharding.ownStart(stage), 0, weights.numel()),
         .step = ++stepCounts_[index],
         .gradientDivisor = divisor,
         .learningRate = learningRate,
         .beta1 = beta1_,
         .beta2 = beta2_,
         .epsilon = epsilon_,
         .weightDecay = weightDecay_});
    state_.means->putBack(index);
    state_.meanSquares->putBack(index);
}

}  // namespace wavtune
