#include "core/launch/job/evaluation.h"

#include <cmath>

#include "core/data/clips/usability.h"
#include "core/launch/job/classes.h"

namespace wavtune::launch {

Evaluation::Evaluation(const Job& job, const std::vector<data::Clip>& clips, int64_t rank, bool labels)
    : config_(job.config()),
      clips_(clips),
      cut_(train::cutIntoChunks(clips, job.settings().chunks, config_.hop())),
      decoder_(job, rank, labels) {}

bool Evaluation::cutsAny(int64_t first, int64_t count) const {
    const std::span rest = std::span(cut_.chunks).subspan(first);
    return !std::ranges::all_of(rest.first(std::min(count, std::ssize(rest))), &train::Chunk::isWhole);
}

Progress Evaluation::progressAt(int64_t done) const {
    return {decoder_.activity(), done, std::ssize(cut_.chunks),
            cut_.chunks.size() > clips_.size() ? "chunks" : "clips"};
}

void Evaluation::begin() {
    brokenClips_.clear();
    decoder_.beginEvaluation(clips_);
}

bool Evaluation::canRun(const train::LoadedClip& chunk) const {
    return chunk.failure.empty() && config_.framesOf(std::ssize(chunk.samples)) > 0;
}

void Evaluation::passOver(const train::LoadedClip& chunk, Collected& collected) {
    const data::Clip& row = cut_.sounds[chunk.index];
    const std::string failure =
        chunk.failure.empty() && config_.task->poolsFrames ? data::whyInaudible(row, 0) : chunk.failure;
    if (!cut_.chunks[chunk.index].isWhole()) {
        collected.chunks.push_back({.index = chunk.index, .failure = failure});
    } else if (!failure.empty()) {
        collected.unusable.push_back({row.file, row.row, failure});
    } else {
        // Its reference still counts as deletions.
        take(chunk.index, {}, INFINITY, collected);
    }
}

void Evaluation::take(int64_t chunk, std::span<const float> logProbs, double loss, Collected& collected) {
    if (!cut_.chunks[chunk].isWhole()) {
        const auto* bytes = reinterpret_cast<const uint8_t*>(logProbs.data());
        collected.chunks.push_back({chunk, std::vector(bytes, bytes + logProbs.size_bytes())});
        return;
    }
    const int64_t clip = cut_.chunks[chunk].clip;
    train::Prediction& prediction = collected.results.emplace_back(describe(chunk)).prediction;
    if (config_.task->target == config::Target::Label) {
        describeClassified(config_.classNames, logProbs, prediction);
        decoder_.handOver(clip, prediction);
        return;
    }
    decoder_.decode(clip, logProbs, prediction);
    if (hasReferences() && std::isfinite(loss)) {
        prediction.loss = loss;
    }
}

void Evaluation::joinChunks(std::vector<ChunkOutput> outputs, Collected& collected) {
    std::ranges::sort(outputs, {}, &ChunkOutput::index);
    for (const ChunkOutput& part : outputs) {
        const train::Chunk& chunk = cut_.chunks[part.index];
        if (!part.failure.empty() && brokenClips_.insert(chunk.clip).second) {
            const data::Clip& row = cut_.sounds[part.index];
            collected.unusable.push_back({row.file, row.row, part.failure});
        }
        if (brokenClips_.contains(chunk.clip)) {
            continue;
        }
        std::vector<float> values(part.logProbs.size() / sizeof(float));
        std::ranges::copy(part.logProbs, reinterpret_cast<uint8_t*>(values.data()));
        Numbered whole = describe(part.index);
        decoder_.decodeChunk(chunk, values, whole.prediction);
        if (chunk.isLast) {
            collected.results.push_back(std::move(whole));
        }
    }
}

std::vector<train::Prediction> Evaluation::inOrder(std::vector<Numbered> results) {
    std::ranges::sort(results, {}, &Numbered::index);
    std::vector<train::Prediction> predictions(results.size());
    std::ranges::transform(results, predictions.begin(),
                           [](Numbered& result) { return std::move(result.prediction); });
    return predictions;
}

Evaluation::Numbered Evaluation::describe(int64_t chunk) const {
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

}  // namespace wavtune::launch
