#include "model/training/evaluator.h"

#include <numeric>

#include <ATen/ATen.h>

#include "core/base/stop_signal.h"
#include "core/launch/activity.h"
#include "model/training/agreement.h"

namespace wavtune {

Evaluator::Evaluator(const Rank& rank)
    : rank_(rank),
      durations_(durationsOf(rank.job.eval)),
      clipsPerRound_(rank.job.options.integer("per_device_eval_batch_size") * rank.collectives.ranks()),
      settings_(rank.settings),
      loader_(rank.job.eval, rank.job.model, rank.loaderThreads()) {}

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
    reportProgress(clipCount);
    rank_.nameUnusable(all.unusable, named_);

    std::vector<Numbered> results = rank_.gather(all.results);
    std::ranges::sort(results, {}, &Numbered::index);
    std::vector<Prediction> predictions(results.size());
    std::ranges::transform(results, predictions.begin(), &Numbered::prediction);
    return predictions;
}

void Evaluator::predictPass(PendingPass& pending, StageWalk& walk, Harvest& harvest) const {
    std::vector<LoadedClip> clips;
    for (std::future<LoadedClip>& future : pending) {
        beginActivity("waiting for a clip to be decoded");
        LoadedClip clip = future.get();
        if (!clip.failure.empty()) {
            const Clip& row = rank_.job.eval[clip.index];
            harvest.unusable.push_back({row.file, row.row, clip.failure});
        } else if (rank_.network.config().framesOf(std::ssize(clip.samples)) == 0) {
            // Too short to hear, but its words still count as missed.
            harvest.results.push_back(describe(clip));
        } else {
            clips.push_back(std::move(clip));
        }
    }
    const Pass pass = rank_.pack(clips, rank_.job.eval, std::nullopt, walk);
    if (const Boundary output = walk.forward(pass); !output.empty()) {
        walk.compute([&] { transcribe(clips, pass, output, harvest); });
    }
}

void Evaluator::transcribe(const std::vector<LoadedClip>& clips, const Pass& pass, const Boundary& output,
                           Harvest& harvest) const {
    const auto [bestProbabilities, bestIds] = output[kLogits].softmax(1).max(1);
    // In one copy, so that the host waits once. A float holds any class id exactly.
    const std::vector<at::Tensor> onHost =
        at::cat({output[kClipLosses], bestProbabilities, bestIds.to(at::kFloat)})
            .cpu()
            .split_with_sizes({std::ssize(clips), bestIds.numel(), bestIds.numel()});
    const at::Tensor& losses = onHost[0];
    const std::vector<at::Tensor> probabilities = onHost[1].split_with_sizes(pass.frames);
    const std::vector<at::Tensor> ids = onHost[2].to(at::kLong).split_with_sizes(pass.frames);
    for (size_t i = 0; i < clips.size(); ++i) {
        const auto frames = static_cast<size_t>(pass.frames[i]);
        Transcript transcript =
            decodeGreedily(rank_.job.model.vocabulary, {ids[i].const_data_ptr<int64_t>(), frames},
                           {probabilities[i].const_data_ptr<float>(), frames},
                           static_cast<double>(rank_.network.config().hop()) / kSampleRate);
        Prediction& prediction = harvest.results.emplace_back(describe(clips[i])).prediction;
        prediction.predictedText = std::move(transcript.text);
        prediction.words = std::move(transcript.words);
        prediction.confidence = transcript.confidence;
        if (const float loss = losses.const_data_ptr<float>()[i]; std::isfinite(loss)) {
            prediction.loss = loss;
        }
    }
}

Evaluator::Numbered Evaluator::describe(const LoadedClip& clip) const {
    const Clip& row = rank_.job.eval[clip.index];
    return {clip.index, {row.audio, row.offset, row.duration, row.speaker, row.text}};
}

}  // namespace wavtune
