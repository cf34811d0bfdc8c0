#pragma once

#include <set>

#include "core/data/clips/problem.h"
#include "core/launch/job/job_decoding.h"
#include "core/train/batching/clip_loader.h"

namespace wavtune::launch {

/// One rank's part in making a set's predictions, whatever runs the network. A long clip is cut into chunks,
/// whose outputs one rank joins.
class Evaluation {
public:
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

    struct Collected {
        std::vector<Numbered> results;
        std::vector<data::Problem> unusable;
        std::vector<ChunkOutput> chunks;  ///< of long clips, for joinChunks()
    };

    /// `clips` are a set of the job's. `labels` is for the pseudo-labels of self-training.
    Evaluation(const Job& job, const std::vector<data::Clip>& clips, int64_t rank, bool labels = false);

    /// What the network runs on: one for each chunk.
    const std::vector<data::Clip>& sounds() const { return cut_.sounds; }
    /// Whether any of so many chunks is only a part of its clip.
    bool cutsAny(int64_t first, int64_t count) const;
    /// Without any, no loss is needed.
    bool hasReferences() const { return decoder_.hasReferences(); }
    Progress progressAt(int64_t done) const;

    void begin();
    /// False if the chunk cannot be decoded, or is too short. Any thread may ask.
    bool canRun(const train::LoadedClip& chunk) const;
    void passOver(const train::LoadedClip& chunk, Collected& collected);
    /// `logProbs` are [frames, classes], or a classifier's [classes]. `loss` is CTC's, weighted.
    void take(int64_t chunk, std::span<const float> logProbs, double loss, Collected& collected);
    /// On one rank, with every rank's. Chunks must not come in a later call than those that follow them.
    void joinChunks(std::vector<ChunkOutput> outputs, Collected& collected);
    /// Call it before the ranks gather their results.
    void end() { decoder_.endEvaluation(); }

    /// In the order of the clips.
    static std::vector<train::Prediction> inOrder(std::vector<Numbered> results);

private:
    /// Of the clip that this chunk is, or is a part of.
    Numbered describe(int64_t chunk) const;

    speech::ModelConfig config_;
    const std::vector<data::Clip>& clips_;
    train::ChunkedClips cut_;
    JobDecoder decoder_;
    std::set<int64_t> brokenClips_;  ///< long ones with a chunk that cannot be decoded
};

}  // namespace wavtune::launch
