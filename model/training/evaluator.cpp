#include "model/training/evaluator.h"

#include <numeric>

#include <ATen/ATen.h>

#include "core/base/stop_signal.h"
#include "model/engine/stage_walk.h"

namespace wavtune {

Evaluator::Evaluator(const Rank& rank)
    : rank_(rank), loader_(rank.job.eval, rank.job.model, rank.loaderThreads()) {
    const std::vector<double> durations = durationsOf(rank.job.eval);
    // Without a backward pass, even less is kept than with recomputation.
    const PassLimits limits{rank.passSeconds(activationBytesPerFrame(rank.network.config(), true, false)),
                            rank.job.options.integer("per_device_eval_batch_size")};
    const int64_t perRound = limits.clips * rank.collectives.ranks();
    for (int64_t first = 0; first < std::ssize(durations); first += perRound) {
        std::vector<int64_t> clips(std::min(perRound, std::ssize(durations) - first));
        std::iota(clips.begin(), clips.end(), first);
        rounds_.push_back(deal(clips, durations, rank.collectives.ranks(), limits)[rank.collectives.rank()]);
    }
}

std::optional<std::vector<Prediction>> Evaluator::predict() {
    const int64_t clipCount = std::ssize(rank_.job.eval);
    const auto reportProgress = [&](size_t roundsDone) {
        if (rank_.leads()) {
            const int64_t done = clipCount * static_cast<int64_t>(roundsDone) / std::ssize(rounds_);
            rank_.events.progress({"Evaluating", done, clipCount, "clips"});
        }
    };
    std::vector<Numbered> results;
    std::vector<Problem> unusable;
    std::vector<PendingPass> upcoming = loader_.request(rounds_.front());
    for (size_t round = 0; round < rounds_.size(); ++round) {
        reportProgress(round);
        const Passes following = round + 1 < rounds_.size() ? rounds_[round + 1] : Passes();
        for (PendingPass& pending : std::exchange(upcoming, loader_.request(following))) {
            predictPass(pending, results, unusable);
        }
        // Agreeing each round also keeps a fast rank from waiting out --ddp_timeout for a slow one at the
        // end.
        if (rank_.collectives.min(stopSignal() == 0 ? 1 : 0) == 0) {
            return std::nullopt;
        }
    }
    reportProgress(rounds_.size());
    rank_.nameUnusable(unusable, named_);
    results = rank_.gather(results);
    std::ranges::sort(results, {}, &Numbered::index);
    std::vector<Prediction> predictions(results.size());
    std::ranges::transform(results, predictions.begin(), &Numbered::prediction);
    return predictions;
}

void Evaluator::predictPass(PendingPass& pending, std::vector<Numbered>& results,
                            std::vector<Problem>& unusable) const {
    const Network& network = rank_.network;
    std::vector<LoadedClip> clips;
    for (std::future<LoadedClip>& future : pending) {
        LoadedClip clip = future.get();
        if (!clip.failure.empty()) {
            const Clip& row = rank_.job.eval[clip.index];
            unusable.push_back({row.file, row.row, clip.failure});
        } else if (network.config().framesOf(std::ssize(clip.samples)) == 0) {
            results.push_back(describe(clip));  // Too short to hear, but its words still count as missed.
        } else {
            clips.push_back(std::move(clip));
        }
    }
    if (clips.empty()) {
        return;
    }
    const Pass pass(clips, network.config(), network.device(), rank_.meanLoss(), std::nullopt);
    const Boundary output = walkForward(network.stages(), pass);
    const auto [bestProbabilities, bestIds] = output[kLogits].softmax(1).max(1);
    const at::Tensor losses = output[kClipLosses].cpu();
    const std::vector<at::Tensor> probabilities = bestProbabilities.cpu().split_with_sizes(pass.frames);
    const std::vector<at::Tensor> ids = bestIds.cpu().split_with_sizes(pass.frames);
    for (size_t i = 0; i < clips.size(); ++i) {
        const auto frames = static_cast<size_t>(pass.frames[i]);
        Transcript transcript =
            decodeGreedily(rank_.job.model.vocabulary, {ids[i].const_data_ptr<int64_t>(), frames},
                           {probabilities[i].const_data_ptr<float>(), frames},
                           static_cast<double>(network.config().hop()) / kSampleRate);
        Prediction& prediction = results.emplace_back(describe(clips[i])).prediction;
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
