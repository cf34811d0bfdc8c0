#include "model/training/updater.h"

#include <ATen/ATen.h>

#include "core/base/stop_signal.h"
#include "core/base/stopwatch.h"
#include "core/data/usability.h"
#include "model/engine/stage_walk.h"

namespace wavtune {

Updater::Updater(const Rank& rank)
    : rank_(rank),
      durations_(durationsOf(rank.job.train)),
      sampler_(rank.job.state.plan, durations_),
      schedule_(rank.job.options, sampler_.updatesPerEpoch()),
      optimizer_(rank.network, rank.job.options),
      recompute_(rank.job.options.flag("gradient_checkpointing")),
      deviceBytes_(rank.backend.totalBytes()),
      loader_(rank.job.train, rank.job.model, rank.loaderThreads()) {
    const bool trainsConvEncoder = rank.network.stages().front()->trainable();
    const bool countsClips = rank.job.state.plan.clipsPerUpdate > 0;
    limits_ = {
        rank.passSeconds(activationBytesPerFrame(rank.network.config(), recompute_, trainsConvEncoder)),
        countsClips ? rank.job.options.integer("per_device_train_batch_size") : std::ssize(durations_)};
}

UpdateResult Updater::update(int64_t step) {
    const Stopwatch stopwatch;
    std::vector<PendingPass> passes = prefetched_ ? std::move(*prefetched_) : requestClips(step);
    prefetched_ = requestClips(step + 1);
    const RandomKey updateKey = rank_.job.key().with(step);
    const StageList stages = rank_.network.stagesOf(updateKey);

    std::vector<double> totals = walkPasses(std::move(passes), stages, updateKey);
    totals[kUnusableClips] = static_cast<double>(unusable_.size());
    totals[kStopRequests] = stopSignal() != 0 ? 1 : 0;
    totals[kSaveRequests] = takeSaveRequest() ? 1 : 0;
    for (int rank = 0; rank < rank_.collectives.ranks(); ++rank) {
        const bool own = rank == rank_.collectives.rank();
        totals.push_back(own ? static_cast<double>(rank_.backend.takePeakBytes()) : 0);
        totals.push_back(own ? static_cast<double>(deviceBytes_) : 0);
    }
    // No weight changes before this agreement. It also waits for the gradients' sums.
    totals = rank_.collectives.sum(totals);
    if (totals[kUnusableClips] > 0) {
        rank_.nameUnusable(std::exchange(unusable_, {}), named_);
    }

    const double divisor = rank_.meanLoss() ? totals[kClips] : 1;
    const double learningRate = schedule_.learningRate(step);
    const double norm = totals[kClips] > 0 ? optimizer_.step(stages, divisor, learningRate) : 0;
    UpdateResult result{
        .step = {step, schedule_.epochAt(step), totals[kLoss] / divisor, learningRate, norm,
                 totals[kSamples] / kSampleRate, stopwatch.seconds(), totals[kBlankFrames] / totals[kFrames]},
        .stopAgreed = totals[kStopRequests] > 0,
        .saveAgreed = totals[kSaveRequests] > 0};
    for (int rank = 0; rank < rank_.collectives.ranks(); ++rank) {
        result.memory.push_back(
            describeMemory(step, rank, std::span(totals).subspan(kTotalCount + size_t{2} * rank)));
    }
    return result;
}

std::vector<PendingPass> Updater::requestClips(int64_t step) {
    const Collectives& group = rank_.collectives;
    return loader_.request(deal(sampler_.clipsOf(step), durations_, group.ranks(), limits_)[group.rank()]);
}

std::vector<LoadedClip> Updater::awaitUsable(PendingPass& pending) {
    std::vector<LoadedClip> usable;
    for (std::future<LoadedClip>& future : pending) {
        LoadedClip clip = future.get();
        const Clip& row = rank_.job.train[clip.index];
        std::string reason = clip.failure.empty() ? clip.silence : clip.failure;
        if (reason.empty()) {
            reason =
                whyUnalignable(row, clip.labels, rank_.network.config().framesOf(std::ssize(clip.samples)));
        }
        if (reason.empty()) {
            usable.push_back(std::move(clip));
        } else {
            unusable_.push_back({row.file, row.row, reason});
        }
    }
    return usable;
}

std::vector<double> Updater::walkPasses(std::vector<PendingPass> passes, const StageList& stages,
                                        RandomKey updateKey) {
    const Network& network = rank_.network;
    std::vector<double> totals(kTotalCount);
    // Loss and blank frames stay on the device until the last pass, so that the host does not wait for it.
    const at::Tensor sums = at::zeros({2}, at::device(network.device()).dtype(at::kDouble));
    for (PendingPass& pending : passes) {
        const Pass pass(awaitUsable(pending), network.config(), network.device(), rank_.meanLoss(),
                        updateKey);
        const bool isLast = &pending == &passes.back();
        const Boundary output = walkForwardAndBack(stages, pass, recompute_, [&](const Stage& stage) {
            if (isLast) {
                rank_.collectives.startSum(stage.gradients());
            }
        });
        if (!pass.empty()) {
            sums[0].add_(output[kClipLosses].sum(at::kDouble));
            sums[1].add_(output[kLogits].argmax(1).eq(rank_.job.model.vocabulary.blank()).sum());
            totals[kClips] += static_cast<double>(pass.frames.size());
            totals[kSamples] += static_cast<double>(pass.audio.numel());
            totals[kFrames] += static_cast<double>(output[kLogits].size(0));
        }
    }
    const at::Tensor onHost = sums.cpu();
    totals[kLoss] = onHost[0].item<double>();
    totals[kBlankFrames] = onHost[1].item<double>();
    return totals;
}

MemoryEvent Updater::describeMemory(int64_t step, int rank, std::span<const double> peakAndLimit) const {
    MemoryEvent memory{.step = step,
                       .rank = rank,
                       .optimizer = optimizer_.bytes(),
                       .peak = static_cast<int64_t>(peakAndLimit[0]),
                       .limit = static_cast<int64_t>(peakAndLimit[1])};
    for (const Stage* stage : rank_.network.stages()) {
        const auto bytes = static_cast<int64_t>(stage->weights().nbytes());
        memory.weights += bytes;
        memory.gradients += stage->trainable() ? bytes : 0;
    }
    memory.activations = memory.peak - memory.weights - memory.gradients - memory.optimizer;
    return memory;
}

}  // namespace wavtune
