#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/base/moved_files.h"
#include "core/base/reporter.h"
#include "core/eval/review/scores.h"

namespace wavtune::eval {

/// Scores on disk, as a log of edits that is only ever appended to: a crash can tear at most the line being
/// written, and any number of processes can share the file. One thread at a time may use it.
class ScoreStore {
public:
    struct State {
        /// Includes the edits that are not saved yet. The pointer stays the same while nothing changes.
        std::shared_ptr<const Scores> scores = std::make_shared<Scores>();
        std::string problem;  ///< names the file; empty if all is well
        bool takesEdits = true;
        bool isSaved = true;  ///< every edit so far is on the disk
    };

    /// Touches nothing until there is an edit to save.
    explicit ScoreStore(fs::path file) : file_(std::move(file)) {}

    /// Reads a whole file. A damaged line is reported and skipped. Throws InputError if the file is missing,
    /// or is not a file of scores.
    static Scores read(const fs::path& file, Reporter& reporter);

    /// Returns once the edit is on the disk. If that fails, it is kept, and each later call tries again.
    void save(const ScoreEdit& edit);

    /// Reads what any process has saved since the last call.
    State sync();

private:
    void tryToWrite();
    void write() const;
    void readNewLines();
    std::string describeDamage() const;
    bool applyLine(std::string_view line, Scores& scores) const;

    fs::path file_;
    MovedFiles moved_;
    std::shared_ptr<const Scores> saved_ = std::make_shared<Scores>();
    int64_t bytesRead_ = 0;
    int64_t linesRead_ = 0;
    std::string lastLine_;  ///< ends at `bytesRead_`, unless someone has rewritten the file
    std::vector<int64_t> damagedLines_;
    std::vector<ScoreEdit> unsaved_;
    std::string writeFailure_;
};

}  // namespace wavtune::eval
