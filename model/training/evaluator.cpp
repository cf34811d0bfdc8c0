#include "model/training/evaluator.h"

#include <numeric>

#include <ATen/ATen.h>

#include "core/base/activity.h"
#include "core/base/stop_signal.h"
#include "core/data/clips/usability.h"
#include "core/launch/job/classes.h"

namespace wavtune {

Evaluator::Evaluator(const Rank& rank, const std::vector<data::Clip>& clips, bool labels)
    : rank_(rank),
      clips_(clips),

      cut_(train::cutIntoChunks(clips, rank.asked.chunks, rank.network.config().hop())),
      durations_(launch::durationsOf(cut_.sounds)),
      clipsPerRound_(rank.asked.batch.evalClipsPerDevice * rank.collectives.worldSize()),
      settings_(rank.settings),
      loader_(cut_.sounds, rank.job.model, rank.loaderThreads()),
      decoder_(rank.job, rank.collectives.rank(), labels) {}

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
            const bool areCut = cut_.chunks.size() > clips_.size();
            rank_.events.progress({decoder_.activity(), done, clipCount, areCut ? "chunks" : "clips"});
        }
    };
    Collected all;
    brokenClips_.clear();
    decoder_.beginEvaluation(clips_);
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
        joinChunks(done, collected.chunks, all);
        done += clipsPerRound_;
    }
    decoder_.endEvaluation();
    reportProgress(clipCount);
    rank_.nameUnusable(all.unusable, named_);

    std::vector<Numbered> results = rank_.gather(all.results);
    std::ranges::sort(results, {}, &Numbered::index);
    std::vector<train::Prediction> predictions(results.size());
    std::ranges::transform(results, predictions.begin(), &Numbered::prediction);
    return predictions;
}

void Evaluator::predictMicroBatch(train::PendingMicroBatch& pending, BlockWalk& walk, Collected& collected) {
    const config::Task& task = rank_.asked.task;
    std::vector<train::LoadedClip> clips;
    for (std::future<train::LoadedClip>& future : pending) {
        beginActivity("waiting for a clip to be decoded");
        train::LoadedClip clip = future.get();
        const train::Chunk& chunk = cut_.chunks[clip.index];
        const int64_t frames = rank_.network.config().framesOf(std::ssize(clip.samples));
        const bool isTooShort = frames == 0;
        if (clip.failure.empty() && task.poolsFrames) {
            clip.failure = data::whyInaudible(cut_.sounds[clip.index], frames);
        }
        if (!chunk.isWhole() && isTooShort) {
            collected.chunks.push_back({.index = clip.index, .failure = clip.failure});
        } else if (!clip.failure.empty()) {
            const data::Clip& row = cut_.sounds[clip.index];
            collected.unusable.push_back({row.file, row.row, clip.failure});
        } else if (isTooShort) {
            // The clip is too short for one frame, but its reference still counts as deletions.
            decoder_.decode(chunk.clip, {}, collected.results.emplace_back(describe(clip.index)).prediction);
        } else {
            clips.push_back(std::move(clip));
        }
    }
    const MicroBatch microBatch = rank_.pack(clips, cut_.sounds, std::nullopt, walk);
    const auto caching =
        features_ != nullptr ? features_->cachingOf(clips, microBatch, step_) : BlockWalk::Caching();
    if (const Boundary output = walk.forward(microBatch, caching); !output.empty()) {
        walk.compute([&] {
            task.target == config::Target::Label ? classify(clips, output, collected)
                                                 : transcribe(clips, microBatch, output, collected);
        });
    }
}

void Evaluator::transcribe(const std::vector<train::LoadedClip>& clips, const MicroBatch& microBatch,
                           const Boundary& output, Collected& collected) {
    // In one copy, so that the host waits once.
    const at::Tensor onHost = at::cat({output[kClipLosses], output[kLogits].log_softmax(1).flatten()}).cpu();
    const std::span<const float> losses(onHost.const_data_ptr<float>(), clips.size());
    const float* logProbs = losses.data() + losses.size();
    for (size_t i = 0; i < clips.size(); ++i) {
        const std::span<const float> values(logProbs, microBatch.output.frames[i] * output[kLogits].size(1));
        logProbs += values.size();
        const train::Chunk& chunk = cut_.chunks[clips[i].index];
        if (!chunk.isWhole()) {
            const auto* bytes = reinterpret_cast<const uint8_t*>(values.data());
            collected.chunks.push_back({clips[i].index, std::vector(bytes, bytes + values.size_bytes())});
            continue;
        }
        train::Prediction& prediction = collected.results.emplace_back(describe(clips[i].index)).prediction;
        decoder_.decode(chunk.clip, values, prediction);
        if (const float loss = losses[i]; std::isfinite(loss)) {
            prediction.loss = loss;
        }
    }
}

void Evaluator::classify(const std::vector<train::LoadedClip>& clips, const Boundary& output,
                         Collected& collected) {
    const std::vector<std::string>& names = rank_.network.config().classNames;
    const at::Tensor logProbs = output[kLogits].log_softmax(1).cpu();
    for (size_t i = 0; i < clips.size(); ++i) {
        launch::describeClassified(names, {logProbs.const_data_ptr<float>() + i * names.size(), names.size()},
                                   collected.results.emplace_back(describe(clips[i].index)).prediction);
        decoder_.handOver(cut_.chunks[clips[i].index].clip, collected.results.back().prediction);
    }
}

// Round by round, so that no rank ever holds more of a long clip's frames than a round's.
void Evaluator::joinChunks(int64_t firstOfRound, const std::vector<ChunkOutput>& own, Collected& all) {
    const auto first = cut_.chunks.begin() + firstOfRound;
    if (std::all_of(first, first + std::min(clipsPerRound_, cut_.chunks.end() - first),
                    std::mem_fn(&train::Chunk::isWhole))) {
        return;
    }
    std::vector<ChunkOutput> round = rank_.gather(own);
    if (!rank_.leads()) {
        return;
    }
    std::ranges::sort(round, {}, &ChunkOutput::index);
    for (const ChunkOutput& part : round) {
        const train::Chunk& chunk = cut_.chunks[part.index];
        if (!part.failure.empty() && brokenClips_.insert(chunk.clip).second) {
            const data::Clip& row = cut_.sounds[part.index];
            all.unusable.push_back({row.file, row.row, part.failure});
        }
        if (brokenClips_.contains(chunk.clip)) {
            continue;
        }
        std::vector<float> values(part.logProbs.size() / sizeof(float));
        std::ranges::copy(part.logProbs, reinterpret_cast<uint8_t*>(values.data()));
        Numbered whole = describe(part.index);
        decoder_.decodeChunk(chunk, values, whole.prediction);
        if (chunk.isLast) {
            all.results.push_back(std::move(whole));
        }
    }
}

Evaluator::Numbered Evaluator::describe(int64_t chunk) const {
    const data::Clip& row = clips_[cut_.chunks[chunk].clip];
    return {
        chunk,
        {.audio = row.audio,
         .offset = row.offset,
         .duration = row.duration,
         .speaker = row.speaker,
         .text = row.text,
         .label = row.label,
         .columns = row.columns,
         .isTrainedOn = row.isTrainedOn,
         .sourceText = row.sourceText.empty() || row.sourceText == row.text ? std::nullopt
                                                                            : std::optional(row.sourceText)}};
}

}  // namespace wavtune
