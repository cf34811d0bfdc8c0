#pragma once

#include <vector>

#include "core/config/settings.h"
#include "core/data/clips/clip.h"
#include "core/speech/text/greedy_decoder.h"
#include "core/speech/text/vocabulary.h"

namespace wavtune::train {

/// What a model runs on at once: a whole clip, or a part of a long one that overlaps its neighbours.
struct Chunk {
    int64_t clip = 0;
    int64_t firstFrame = 0;  ///< in the frames of that clip
    bool isLast = true;

    bool isWhole() const { return firstFrame == 0 && isLast; }
};

struct ChunkedClips {
    std::vector<Chunk> chunks;
    std::vector<data::Clip> sounds;  ///< for each chunk, what to decode; only a whole clip keeps its text
};

/// Chunks start on their clip's frames, which are `hop` samples apart.
ChunkedClips cutIntoChunks(const std::vector<data::Clip>& clips, const config::ChunkSettings& settings,
                           int64_t hop);

/// Returns the seconds of every chunk that clips of these durations are cut into.
std::vector<double> chunkSecondsOf(const std::vector<double>& durations,
                                   const config::ChunkSettings& settings);

/// Stitches the log-probs of one clip's chunks together, and holds at most one chunk's frames.
class FrameStitcher {
public:
    explicit FrameStitcher(const speech::Vocabulary& vocabulary)
        : blank_(vocabulary.blank()), delimiter_(vocabulary.find(vocabulary.special().delimiter)) {}

    /// Takes the chunks in order, and returns the frames that no later one can change.
    speech::LogProbs add(const Chunk& chunk, const speech::LogProbs& frames);

private:
    int64_t seamWith(int64_t firstFrame, const speech::LogProbs& next) const;
    void endWordAtSeam(const speech::LogProbs& settled);

    int64_t blank_;
    std::optional<int64_t> delimiter_;
    speech::LogProbs held_;
    int64_t firstHeld_ = 0;
};

}  // namespace wavtune::train
