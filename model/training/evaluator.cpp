#include "model/training/evaluator.h"

#include <numeric>

#include <ATen/ATen.h>

#include "core/base/stop_signal.h"
#include "core/data/usability.h"
#include "core/job/classes.h"
#include "core/launch/activity.h"
#include "model/training/agreement.h"

namespace wavtune {

Evaluator::Evaluator(const Rank& rank, const std::vector<Clip>& clips)
    : rank_(rank),
      clips_(clips),
      durations_(durationsOf(clips)),
      clipsPerRound_(rank.job.options.integer("per_device_eval_batch_size") * rank.collectives.ranks()),
      settings_(rank.settings),
      loader_(clips, rank.job.model, rank.loaderThreads()),
      decoder_(rank.job, rank.collectives.rank()) {}

Evaluator::Round Evaluator::request(int64_t firstClip) {
    std::vector<int64_t> clips(std::clamp<int64_t>(std::ssize(durations_) - firstClip, 0, clipsPerRound_));
    std::iota(clips.begin(), clips.end(), firstClip);
    Round round{deal(clips, durations_, appetitesOf(settings_))};
    round.own = loader_.request(round.dealt[rank_.collectives.rank()]);
    return round;
}

std::optional<std::vector<Prediction>> Evaluator::predict() {
    const int64_t clipCount = std::ssize(durations_);
    const auto reportProgress = [&](int64_t done) {
        if (rank_.leads()) {
            rank_.events.progress({"Evaluating", done, clipCount, "clips"});
        }
    };
    Harvest all;
    decoder_.beginEvaluation(clips_);
    Round upcoming = request(0);
    for (int64_t done = 0; done < clipCount;) {
        reportProgress(done);
        Round round = std::exchange(upcoming, request(done + clipsPerRound_));
        StageWalk walk(rank_.state, rank_.network.stages());
        Harvest harvest;
        for (PendingPass& pending : round.own) {
            predictPass(pending, walk, harvest);
        }
        const auto stopRequests =
            agree(rank_, walk, {round.dealt, durations_, settings_, 0}, {stopSignal() != 0 ? 1.0 : 0.0}, {});
        if (!stopRequests) {
            upcoming = request(done);
            continue;
        }
        if (stopRequests->front() > 0) {
            return std::nullopt;
        }
        std::ranges::move(harvest.results, std::back_inserter(all.results));
        std::ranges::move(harvest.unusable, std::back_inserter(all.unusable));
        done += clipsPerRound_;
    }
    decoder_.endEvaluation();
    reportProgress(clipCount);
    rank_.nameUnusable(all.unusable, named_);

    std::vector<Numbered> results = rank_.gather(all.results);
    std::ranges::sort(results, {}, &Numbered::index);
    std::vector<Prediction> predictions(results.size());
    std::ranges::transform(results, predictions.begin(), &Numbered::prediction);
    return predictions;
}

void Evaluator::predictPass(PendingPass& pending, StageWalk& walk, Harvest& harvest) {
    const bool classifies = rank_.network.config().classifies();
    std::vector<LoadedClip> clips;
    for (std::future<LoadedClip>& future : pending) {
        beginActivity("waiting for a clip to be decoded");
        LoadedClip clip = future.get();
        if (clip.failure.empty() && classifies) {
            clip.failure =
                whyInaudible(clips_[clip.index], rank_.network.config().framesOf(std::ssize(clip.samples)));
        }
        if (!clip.failure.empty()) {
            const Clip& row = clips_[clip.index];
            harvest.unusable.push_back({row.file, row.row, clip.failure});
        } else if (rank_.network.config().framesOf(std::ssize(clip.samples)) == 0) {
            // Too short to hear, but its words still count as missed.
            decoder_.decode(clip.index, {}, harvest.results.emplace_back(describe(clip)).prediction);
        } else {
            clips.push_back(std::move(clip));
        }
    }
    const Pass pass = rank_.pack(clips, clips_, std::nullopt, walk);
    if (const Boundary output = walk.forward(pass); !output.empty()) {
        walk.compute([&] {
            classifies ? classify(clips, output, harvest) : transcribe(clips, pass, output, harvest);
        });
    }
}

void Evaluator::transcribe(const std::vector<LoadedClip>& clips, const Pass& pass, const Boundary& output,
                           Harvest& harvest) {
    // In one copy, so that the host waits once.
    const at::Tensor onHost = at::cat({output[kClipLosses], output[kLogits].log_softmax(1).flatten()}).cpu();
    const std::span<const float> losses(onHost.const_data_ptr<float>(), clips.size());
    const float* logProbs = losses.data() + losses.size();
    for (size_t i = 0; i < clips.size(); ++i) {
        const float* end = logProbs + pass.frames[i] * output[kLogits].size(1);
        Prediction& prediction = harvest.results.emplace_back(describe(clips[i])).prediction;
        decoder_.decode(clips[i].index, {std::exchange(logProbs, end), end}, prediction);
        if (const float loss = losses[i]; std::isfinite(loss)) {
            prediction.loss = loss;
        }
    }
}

void Evaluator::classify(const std::vector<LoadedClip>& clips, const Boundary& output,
                         Harvest& harvest) const {
    const std::vector<std::string>& names = rank_.network.config().classNames;
    const at::Tensor logProbs = output[kLogits].log_softmax(1).cpu();
    for (size_t i = 0; i < clips.size(); ++i) {
        describeClassified(names, {logProbs.const_data_ptr<float>() + i * names.size(), names.size()},
                           harvest.results.emplace_back(describe(clips[i])).prediction);
    }
}

Evaluator::Numbered Evaluator::describe(const LoadedClip& clip) const {
    const Clip& row = clips_[clip.index];
    return {clip.index,
            {.audio = row.audio,
             .offset = row.offset,
             .duration = row.duration,
             .speaker = row.speaker,
             .text = row.text,
             .label = row.label,
             .columns = row.columns}};
}

}  // namespace wavtune
