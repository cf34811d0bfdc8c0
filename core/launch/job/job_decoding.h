#pragma once

#include "core/eval/decoding/decoder.h"
#include "core/eval/logits/stored_logits.h"
#include "core/launch/job/draft_spool.h"
#include "core/launch/job/job.h"
#include "core/train/batching/chunks.h"

namespace wavtune::launch {

/// Loads the job's language model, so that its faults show before the workers start. Warns if it seems to
/// have been built from the evaluation text.
void checkDecoding(const Job& job, Reporter& reporter);

/// Turns a rank's log-probabilities into predictions, and keeps them for storeLogits if the job wants that.
class JobDecoder {
public:
    /// `labels` is for the pseudo-labels of self-training.
    JobDecoder(const Job& job, int64_t rank, bool labels = false);

    /// What the progress is called.
    const char* activity() const { return labels_ ? "Labelling" : drafts_ ? "Transcribing" : "Evaluating"; }

    void beginEvaluation(const std::vector<data::Clip>& clips);
    bool hasReferences() const { return hasReferences_; }
    /// Fills in the texts, the words and the doubt. `values` are [frames, classes]; there may be none.
    void decode(int64_t clip, std::span<const float> values, train::Prediction& prediction);
    /// For the one rank that gets a long clip's chunks, in order. The last fills in the texts and the words.
    void decodeChunk(const train::Chunk& chunk, std::span<const float> values, train::Prediction& prediction);
    /// Hands a finished recording to `wavtune transcribe`. Decoding does this itself.
    void handOver(int64_t clip, const train::Prediction& prediction, eval::SparseFrames frames = {});

    /// Call it before the ranks gather their predictions.
    void endEvaluation();

private:
    struct LongClip {
        train::FrameStitcher stitcher;
        std::unique_ptr<eval::Reading> reading;
        std::unique_ptr<eval::Reading> greedyReading;  ///< only beside a beam search
        eval::SparseFrames frames;
    };

    const Job& job_;
    int64_t rank_;
    bool labels_;
    double secondsPerFrame_;
    eval::Decoder decoder_;
    bool hasReferences_ = false;
    std::optional<eval::LogitSpool> spool_;
    std::optional<DraftSpool> drafts_;
    std::optional<LongClip> longClip_;
};

/// Puts the logits that the ranks have kept, if any, beside the file of the predictions that they made.
void storeLogits(const Job& job, const fs::path& predictionsFile,
                 const std::vector<train::Prediction>& predictions);

}  // namespace wavtune::launch
