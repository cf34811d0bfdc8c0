#pragma once

#include <optional>

#include "core/speech/text/log_probs.h"
#include "core/train/run/predictions.h"

namespace wavtune::eval {

/// `predictions.logits` for `predictions.jsonl`.
fs::path logitsFileOf(const fs::path& predictionsFile);

/// Ties a logits file to the predictions that were made from it. References and paths play no part.
std::string logitsFingerprintOf(const std::vector<train::Prediction>& predictions);

/// The log-probabilities of an evaluation's clips, in the order of its predictions. The file is in the
/// safetensors format. It stays readable while a run replaces it, and any thread may read.
class StoredLogits {
public:
    /// Throws InputError if the file is damaged, or of a newer format.
    explicit StoredLogits(const fs::path& file);

    /// Opens the logits of `predictions`, which came from `predictionsFile`. Empty if they were not kept.
    static std::optional<StoredLogits> beside(const fs::path& predictionsFile,
                                              const std::vector<train::Prediction>& predictions);

    const speech::Vocabulary& vocabulary() const { return vocabulary_; }
    double secondsPerFrame() const { return secondsPerFrame_; }
    int64_t clips() const { return std::ssize(firstFrames_) - 1; }
    int64_t frames(int64_t clip) const { return firstFrames_.at(clip + 1) - firstFrames_.at(clip); }

    speech::LogProbs read(int64_t clip) const { return read(clip, 0, frames(clip)); }
    speech::LogProbs read(int64_t clip, int64_t firstFrame, int64_t count) const;

private:
    fs::path path_;
    FileDescriptor file_;
    speech::Vocabulary vocabulary_;
    double secondsPerFrame_ = 0;
    std::string fingerprint_;
    std::vector<int64_t> firstFrames_;  ///< per clip, and then the total
    int64_t valuesOffset_ = 0;          ///< in bytes
};

/// Writes the logits of `predictions` atomically. It reads a few seconds at a time.
void writeLogits(const fs::path& file, const std::vector<train::Prediction>& predictions,
                 const speech::Vocabulary& vocabulary, double secondsPerFrame,
                 const std::function<speech::FrameSource(int64_t clip)>& logitsOf);

}  // namespace wavtune::eval
