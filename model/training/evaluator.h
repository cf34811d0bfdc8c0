#pragma once

#include "core/launch/job/evaluation.h"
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
    using Collected = launch::Evaluation::Collected;

    /// Every rank takes about one batch of a round's clips.
    struct Round {
        std::vector<train::MicroBatches> partitioned;
        std::vector<train::PendingMicroBatch> own;
    };

    Round request(int64_t firstClip);
    void predictMicroBatch(train::PendingMicroBatch& pending, BlockWalk& walk, Collected& collected);

    const Rank& rank_;
    launch::Evaluation evaluation_;
    std::vector<double> durations_;  ///< by chunk
    int64_t clipsPerRound_;
    /// A copy, so that running out of memory here does not change training's micro-batches.
    train::EngineSettings settings_;
    train::ClipLoader loader_;
    // As predict() was given them.
    FeatureCacheWriter* features_ = nullptr;
    int64_t step_ = 0;
    std::set<std::string> named_;
};

}  // namespace wavtune
