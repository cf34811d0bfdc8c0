#include "model/training/evaluator.h"

#include <numeric>

#include <ATen/ATen.h>

#include "core/base/activity.h"
#include "core/base/stop_signal.h"

namespace wavtune {

Evaluator::Evaluator(const Rank& rank, const std::vector<data::Clip>& clips, bool labels)
    : rank_(rank),
      evaluation_(rank.job, clips, rank.collectives.rank(), labels),
      durations_(launch::durationsOf(evaluation_.sounds())),
      clipsPerRound_(rank.asked.batch.evalClipsPerDevice * rank.collectives.worldSize()),
      settings_(rank.settings),
      loader_(evaluation_.sounds(), rank.job.model, rank.loaderThreads()) {}

Evaluator::Round Evaluator::request(int64_t firstClip) {
    std::vector<int64_t> clips(std::clamp<int64_t>(std::ssize(durations_) - firstClip, 0, clipsPerRound_));
    std::iota(clips.begin(), clips.end(), firstClip);
    Round round{train::partition(clips, durations_, train::capacitiesOf(settings_))};
    round.own = loader_.request(round.partitioned[rank_.collectives.rank()], RandomKey(),
                                features_ != nullptr ? features_->cache() : nullptr);
    return round;
}

std::optional<std::vector<train::Prediction>> Evaluator::predict(FeatureCacheWriter* features, int64_t step) {
    features_ = features;
    step_ = step;
    const int64_t clipCount = std::ssize(durations_);
    const auto reportProgress = [&](int64_t done) {
        if (rank_.leads()) {
            rank_.events.progress(evaluation_.progressAt(done));
        }
    };
    Collected all;
    evaluation_.begin();
    Round upcoming = request(0);
    for (int64_t done = 0; done < clipCount;) {
        reportProgress(done);
        Round round = std::exchange(upcoming, request(done + clipsPerRound_));
        BlockWalk walk(rank_.state, rank_.network.blocks());
        Collected collected;
        for (train::PendingMicroBatch& pending : round.own) {
            predictMicroBatch(pending, walk, collected);
        }
        const auto stopRequests = agree(rank_, walk, {round.partitioned, durations_, settings_, 0},
                                        {stopSignal() != 0 ? 1.0 : 0.0}, {});
        if (features_ != nullptr) {
            features_->endAttempt(stopRequests.has_value());
        }
        if (!stopRequests) {
            upcoming = request(done);
            continue;
        }
        if (stopRequests->front() > 0) {
            return std::nullopt;
        }
        std::ranges::move(collected.results, std::back_inserter(all.results));
        std::ranges::move(collected.unusable, std::back_inserter(all.unusable));
        // Round by round, so that no rank ever holds more of a long clip's frames than a round's.
        if (evaluation_.cutsAny(done, clipsPerRound_)) {
            if (auto outputs = rank_.gather(collected.chunks); rank_.leads()) {
                evaluation_.joinChunks(std::move(outputs), all);
            }
        }
        done += clipsPerRound_;
    }
    evaluation_.end();
    reportProgress(clipCount);
    rank_.nameUnusable(all.unusable, named_);

    return launch::Evaluation::inOrder(rank_.gather(all.results));
}

void Evaluator::predictMicroBatch(train::PendingMicroBatch& pending, BlockWalk& walk, Collected& collected) {
    std::vector<train::LoadedClip> clips;
    for (std::future<train::LoadedClip>& future : pending) {
        beginActivity("waiting for a clip to be decoded");
        if (train::LoadedClip clip = future.get(); evaluation_.canRun(clip)) {
            clips.push_back(std::move(clip));
        } else {
            evaluation_.passOver(clip, collected);
        }
    }
    const MicroBatch microBatch = rank_.pack(clips, evaluation_.sounds(), std::nullopt, walk);
    const auto caching =
        features_ != nullptr ? features_->cachingOf(clips, microBatch, step_) : BlockWalk::Caching();
    const Boundary output = walk.forward(microBatch, caching);
    if (output.empty()) {
        return;
    }
    walk.compute([&] {
        // In one copy, so that the host waits once.
        const at::Tensor onHost =
            at::cat({output[kClipLosses], output[kLogits].log_softmax(1).flatten()}).cpu();
        const float* losses = onHost.const_data_ptr<float>();
        const float* logProbs = losses + clips.size();
        for (size_t i = 0; i < clips.size(); ++i) {
            const int64_t rows = rank_.asked.task.poolsFrames ? 1 : microBatch.output.frames[i];
            const std::span<const float> values(logProbs, rows * output[kLogits].size(1));
            logProbs += values.size();
            evaluation_.take(clips[i].index, values, losses[i], collected);
        }
    });
}

}  // namespace wavtune
