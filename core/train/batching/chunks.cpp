#include "core/train/batching/chunks.h"

#include <algorithm>
#include <cmath>

namespace wavtune::train {
namespace {

struct ChunkGrid {
    int64_t count;
    double seconds;
    double step;  ///< seconds from one chunk's start to the next's
};

/// A clip's chunks all have the same length, so that the last is not a short remainder without context.
ChunkGrid chunkGridOf(double duration, const config::ChunkSettings& settings) {
    if (duration <= settings.longestWhole) {
        return {1, duration, duration};
    }
    const double overlap = 2 * settings.stride;
    const double count = std::ceil((duration - overlap) / (settings.length - overlap));
    const double step = (duration - overlap) / count;
    return {std::llround(count), step + overlap, step};
}

int64_t argmaxOfFrame(std::span<const float> frame) {
    return std::ranges::max_element(frame) - frame.begin();
}

}  // namespace

ChunkedClips cutIntoChunks(const std::vector<data::Clip>& clips, const config::ChunkSettings& settings,
                           int64_t hop) {
    const double frameSeconds = static_cast<double>(hop) / speech::kSampleRate;
    ChunkedClips cut;
    for (int64_t index = 0; index < std::ssize(clips); ++index) {
        const data::Clip& clip = clips[index];
        const ChunkGrid row = chunkGridOf(clip.duration, settings);
        if (row.count == 1) {
            cut.chunks.push_back({index});
            cut.sounds.push_back(clip);
            continue;
        }
        for (int64_t number = 0; number < row.count; ++number) {
            const Chunk chunk{index, std::llround(static_cast<double>(number) * row.step / frameSeconds),
                              number + 1 == row.count};
            const double start = static_cast<double>(chunk.firstFrame) * frameSeconds;
            cut.chunks.push_back(chunk);
            cut.sounds.push_back({.audio = clip.audio,
                                  .offset = clip.offset + start,
                                  .duration = chunk.isLast ? clip.duration - start : row.seconds,
                                  .isSegment = clip.isSegment || !chunk.isLast,
                                  .file = clip.file,
                                  .row = clip.row});
        }
    }
    return cut;
}

std::vector<double> chunkSecondsOf(const std::vector<double>& durations,
                                   const config::ChunkSettings& settings) {
    std::vector<double> seconds;
    for (const double duration : durations) {
        const ChunkGrid row = chunkGridOf(duration, settings);
        seconds.insert(seconds.end(), row.count, row.seconds);
    }
    return seconds;
}

speech::LogProbs FrameStitcher::add(const Chunk& chunk, const speech::LogProbs& frames) {
    const int64_t seam = seamWith(chunk.firstFrame, frames);
    speech::LogProbs settled{std::move(held_.values), frames.classes, frames.secondsPerFrame};
    settled.values.resize(std::clamp<int64_t>(seam - firstHeld_, 0, settled.frames()) * frames.classes);
    held_ = frames.slice(seam - chunk.firstFrame, frames.frames() - (seam - chunk.firstFrame));
    firstHeld_ = seam;
    endWordAtSeam(settled);
    if (chunk.isLast) {
        settled.values.insert(settled.values.end(), held_.values.begin(), held_.values.end());
    }
    return settled;
}

// Two chunks often put the same letter a frame apart, and a word's delimiter anywhere in a pause. A fixed
// seam would double or drop them, so the seam goes where both predict blanks and agree on their last token.
int64_t FrameStitcher::seamWith(int64_t firstFrame, const speech::LogProbs& next) const {
    constexpr int64_t kQuietFrames = 2;  // on each side
    constexpr double kDisagreementCost = 20;
    const int64_t first = std::max(firstFrame, firstHeld_);
    const int64_t end = std::min(firstHeld_ + held_.frames(), firstFrame + next.frames());
    const auto before = [this](int64_t frame) { return held_.frame(frame - firstHeld_); };
    const auto after = [&](int64_t frame) { return next.frame(frame - firstFrame); };
    const auto lastToken = [this](std::span<const float> frame, int64_t earlier) {
        const int64_t id = argmaxOfFrame(frame);
        return id == blank_ ? earlier : id;
    };
    // A chunk's outer frames lack context, so only the middle half of the overlap is eligible.
    const int64_t margin = std::max((end - first) / 4, kQuietFrames);
    const int64_t middle = (first + end) / 2;
    int64_t best = std::clamp(middle, firstFrame, firstFrame + next.frames());
    double lowestCost = HUGE_VAL;
    int64_t lastBefore = blank_;
    int64_t lastAfter = blank_;
    for (int64_t seam = first; seam < end - margin; ++seam) {
        if (seam >= first + margin) {
            double cost = static_cast<double>(std::abs(seam - middle)) / static_cast<double>(end - first);
            cost += lastBefore == lastAfter ? 0 : kDisagreementCost;
            for (int64_t frame = seam - kQuietFrames; frame < seam + kQuietFrames; ++frame) {
                cost -= before(frame)[blank_] + after(frame)[blank_];
            }
            if (cost < lowestCost) {
                lowestCost = cost;
                best = seam;
            }
        }
        lastBefore = lastToken(before(seam), lastBefore);
        lastAfter = lastToken(after(seam), lastAfter);
    }
    return best;
}

// Across a long pause, one chunk may contain only the end of a sentence and the next only a start. Then
// neither predicts a delimiter, so one is inserted.
void FrameStitcher::endWordAtSeam(const speech::LogProbs& settled) {
    constexpr double kPauseSeconds = 0.5;
    int64_t last = settled.frames() - 1;
    while (last >= 0 && argmaxOfFrame(settled.frame(last)) == blank_) {
        --last;
    }
    int64_t next = 0;
    while (next < held_.frames() && argmaxOfFrame(held_.frame(next)) == blank_) {
        ++next;
    }
    const double pause = static_cast<double>(settled.frames() - 1 - last + next) * held_.secondsPerFrame;
    if (delimiter_ && last >= 0 && next > 0 && pause >= kPauseSeconds &&
        argmaxOfFrame(settled.frame(last)) != delimiter_ &&
        (next == held_.frames() || argmaxOfFrame(held_.frame(next)) != delimiter_)) {
        std::swap(held_.values[blank_], held_.values[*delimiter_]);
    }
}

}  // namespace wavtune::train
