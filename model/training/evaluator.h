#pragma once

#include "core/launch/job/job_decoding.h"
#include "model/training/rank.h"

namespace wavtune {

/// Transcribes or classifies clips, each once, on all ranks. A long clip is dealt out as chunks, and the
/// leader joins what is heard in them.
class Evaluator {
public:
    /// `clips` are a set of the job's.
    Evaluator(const Rank& rank, const std::vector<Clip>& clips);

    /// In the order of the clips, less any that cannot be decoded. Empty if a rank was asked to stop. A
    /// collective.
    std::optional<std::vector<Prediction>> predict();

private:
    struct Numbered {
        int64_t index = 0;
        Prediction prediction;

        static void fields(auto& self, auto visit) {
            visit("index", self.index);
            visit("prediction", self.prediction);
        }
    };

    struct HeardChunk {
        int64_t index = 0;
        Json::binary_t logProbs;  ///< floats, as [frames, classes]
        std::string failure;

        static void fields(auto& self, auto visit) {
            visit("index", self.index);
            visit("log_probs", self.logProbs);
            visit("failure", self.failure);
        }
    };

    /// Every rank takes about one batch of a round's clips.
    struct Round {
        std::vector<MicroBatches> partitioned;
        std::vector<PendingMicroBatch> own;
    };

    struct Harvest {
        std::vector<Numbered> results;
        std::vector<Problem> unusable;
        std::vector<HeardChunk> chunks;
    };

    Round request(int64_t firstClip);
    void predictMicroBatch(PendingMicroBatch& pending, BlockWalk& walk, Harvest& harvest);
    void transcribe(const std::vector<LoadedClip>& clips, const MicroBatch& microBatch,
                    const Boundary& output, Harvest& harvest);
    void classify(const std::vector<LoadedClip>& clips, const Boundary& output, Harvest& harvest) const;
    /// `own` are this rank's of the round. A collective, if the round has any.
    void joinChunks(int64_t firstOfRound, const std::vector<HeardChunk>& own, Harvest& all);
    /// Of the clip that this chunk is, or is a part of.
    Numbered describe(int64_t chunk) const;

    const Rank& rank_;
    const std::vector<Clip>& clips_;
    ChunkedClips cut_;  ///< what is dealt, loaded and heard
    std::vector<double> durations_;
    int64_t clipsPerRound_;
    EngineSettings settings_;  ///< its own, so that making room here does not change how updates are cut
    ClipLoader loader_;
    JobDecoder decoder_;
    std::set<std::string> named_;
    std::set<int64_t> brokenClips_;  ///< long ones with a chunk that cannot be decoded
};

}  // namespace wavtune
