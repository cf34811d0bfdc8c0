#pragma once

#include <map>

#include "core/eval/logits/stored_logits.h"
#include "core/train/run/run_folder.h"

namespace wavtune {

/// Where one rank puts its clips' log-probabilities during an evaluation, so that they take no memory.
class LogitSpool {
public:
    LogitSpool(const RunFolder& folder, int64_t rank);
    LogitSpool(const LogitSpool&) = delete;
    LogitSpool& operator=(const LogitSpool&) = delete;
    /// Removes the file, unless it was closed.
    ~LogitSpool();

    /// In any order. Of two with one `clip`, either may be kept. A long clip comes in pieces, in order,
    /// and counts only once its last has come.
    void add(int64_t clip, const LogProbs& logProbs, bool isLast = true);
    /// Before the ranks meet: only then does a network file system show it to the leader.
    void close() { file_ = FileDescriptor(); }

private:
    fs::path path_;
    FileDescriptor file_;
};

/// What the ranks have spooled, for the leader. It takes the spools out of the run folder.
class SpooledLogits {
public:
    SpooledLogits(const RunFolder& folder, int64_t ranks, int64_t classes, double secondsPerFrame);

    /// In rising order of their numbers. They must not outlive this object.
    std::vector<FrameSource> clips() const;

private:
    struct Place {
        size_t spool = 0;
        int64_t offset = 0;
        int64_t frames = 0;
    };

    LogProbs read(const std::vector<Place>& pieces, int64_t first, int64_t count) const;

    int64_t classes_;
    double secondsPerFrame_;
    std::vector<FileDescriptor> spools_;
    std::map<int64_t, std::vector<Place>> places_;
};

/// Gives a copy of some predictions their logits too, or none if they have none. It takes no more space
/// where the file system has hard links.
void shareLogits(const fs::path& predictionsFile, const fs::path& copy);

/// Removes the logits of the files beside `latest`, other than `best`.
void removeOlderLogits(const fs::path& latest, const fs::path& best);

}  // namespace wavtune
