#pragma once

#include <map>
#include <optional>

#include "core/speech/text/greedy_decoder.h"
#include "core/train/run/predictions.h"
#include "core/train/run/run_folder.h"

namespace wavtune::eval {

/// A file in which one rank stores its clips' log-probs during an evaluation, so that they take no memory.
class LogitSpool {
public:
    LogitSpool(const train::RunFolder& folder, int64_t rank);
    LogitSpool(const LogitSpool&) = delete;
    LogitSpool& operator=(const LogitSpool&) = delete;
    /// Removes the file, unless it was closed.
    ~LogitSpool();

    /// Clips may come in any order; if one comes twice, either copy may be kept. A long clip comes in pieces,
    /// in order, and counts only once its last piece has come.
    void add(int64_t clip, const speech::LogProbs& logProbs, bool isLast = true);
    /// Call this before the ranks' barrier: a network file system shows rank 0 the data only after a close.
    void close() { file_ = FileDescriptor(); }

private:
    fs::path path_;
    FileDescriptor file_;
};

/// Rank 0's reader of all ranks' spool files. It unlinks them from the run folder.
class SpooledLogits {
public:
    SpooledLogits(const train::RunFolder& folder, int64_t ranks, int64_t classes, double secondsPerFrame);

    /// The sources are sorted by clip index, and must not outlive this object.
    std::vector<speech::FrameSource> clips() const;

private:
    struct Place {
        size_t spool = 0;
        int64_t offset = 0;
        int64_t frames = 0;
    };

    speech::LogProbs read(const std::vector<Place>& pieces, int64_t first, int64_t count) const;

    int64_t classes_;
    double secondsPerFrame_;
    std::vector<FileDescriptor> spools_;
    std::map<int64_t, std::vector<Place>> places_;
};

/// Hard-links the logits of `predictionsFile` to those of `copy`, or copies them where links are not
/// supported. If there are none, it removes those of `copy`.
void shareLogits(const fs::path& predictionsFile, const fs::path& copy);

/// Removes the logits of all steps in the folder of `latest`, except those of `latest` and `best`.
void removeOlderLogits(const fs::path& latest, const fs::path& best);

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
