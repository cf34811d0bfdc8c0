#pragma once

#include "core/launch/job/job_decoding.h"
#include "model/training/feature_cache_writer.h"

namespace wavtune {

/// Transcribes or classifies clips, each once, on all ranks. A long clip is split into chunks among the
/// ranks, and rank 0 joins their outputs.
class Evaluator {
public:
    /// `clips` are a set of the job's. `labels` is for the pseudo-labels of self-training.
    Evaluator(const Rank& rank, const std::vector<data::Clip>& clips, bool labels = false);

    /// In the order of the clips, less any that cannot be decoded. Empty if a rank was asked to stop. A
    /// collective. `features` is the training's cache, if the model is as training left it after `step`.
    std::optional<std::vector<train::Prediction>> predict(FeatureCacheWriter* features = nullptr,
                                                          int64_t step = 0);

private:
    struct Numbered {
        int64_t index = 0;
        train::Prediction prediction;

        static void fields(auto& self, auto visit) {
            visit("index", self.index);
            visit("prediction", self.prediction);
        }
    };

    struct ChunkOutput {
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
        std::vector<train::MicroBatches> partitioned;
        std::vector<train::PendingMicroBatch> own;
    };

    struct Collected {
        std::vector<Numbered> results;
        std::vector<data::Problem> unusable;
        std::vector<ChunkOutput> chunks;
    };

    Round request(int64_t firstClip);
    void predictMicroBatch(train::PendingMicroBatch& pending, BlockWalk& walk, Collected& collected);
    void transcribe(const std::vector<train::LoadedClip>& clips, const MicroBatch& microBatch,
                    const Boundary& output, Collected& collected);
    void classify(const std::vector<train::LoadedClip>& clips, const Boundary& output, Collected& collected);
    /// `own` are this rank's of the round. A collective, if the round has any.
    void joinChunks(int64_t firstOfRound, const std::vector<ChunkOutput>& own, Collected& all);
    /// Of the clip that this chunk is, or is a part of.
    Numbered describe(int64_t chunk) const;

    const Rank& rank_;
    const std::vector<data::Clip>& clips_;

    train::ChunkedClips cut_;  ///< what is partitioned, loaded and run
    std::vector<double> durations_;
    int64_t clipsPerRound_;
    /// A copy, so that running out of memory here does not change training's micro-batches.
    train::EngineSettings settings_;
    train::ClipLoader loader_;
    launch::JobDecoder decoder_;
    // As predict() was given them.
    FeatureCacheWriter* features_ = nullptr;
    int64_t step_ = 0;
    std::set<std::string> named_;
    std::set<int64_t> brokenClips_;  ///< long ones with a chunk that cannot be decoded
};

}  // namespace wavtune
