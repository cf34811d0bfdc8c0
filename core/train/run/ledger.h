#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/files.h"

namespace wavtune::train {

/// The kinds of job that write into `--output_dir`.
enum class Writer { Training, Evaluation, Alignment, LanguageModel, Transcription };

inline bool isRun(Writer writer) {
    return writer == Writer::Training || writer == Writer::Evaluation;
}

/// `.written.jsonl`: the files that wavtune has written in a folder, each with its job and a checksum.
class Ledger {
public:
    struct Entry {
        Writer writer;
        bool wasWritten;  ///< else it is listed as a person's
        bool isUnchanged;
    };

    /// Of the latest run in the folder.
    enum class RunState {
        Unlisted,  ///< there was none, or it kept no ledger
        Open,      ///< it is going, or it was killed, so only its weights are listed
        Closed
    };

    /// Reads it, if there is one.
    explicit Ledger(const fs::path& folder);

    static fs::path fileIn(const fs::path& folder) { return folder / ".written.jsonl"; }

    RunState runState() const { return runState_; }
    std::optional<Entry> find(const fs::path& file) const;
    /// Whether wavtune has ever listed a file with this content here, under any name.
    bool knowsContentOf(const fs::path& file) const;
    bool lists(Writer writer) const;

    // Each of these appends a line, and the later line stands.
    void add(const fs::path& file, Writer writer) const;
    /// Lists a person's file that could be taken for that job's.
    void disown(const fs::path& file, Writer writer) const;
    /// Drops what earlier runs have listed. `others` are people's files that could be taken for the run's.
    void openRun(const std::vector<fs::path>& others) const;
    void closeRun() const;

private:
    struct Row {
        Writer writer;
        std::string checksum;
    };

    std::string nameOf(const fs::path& file) const;

    fs::path folder_;
    std::map<std::string, Row> rows_;
    std::set<std::string> checksums_;  ///< of every row, also of those that later lines replace
    RunState runState_ = RunState::Unlisted;
};

/// Ends an HTML or Markdown page with its own checksum, so that edits show wherever it is copied.
std::string withChecksum(const std::string& page);

/// Whether the file is a page that wavtune wrote, and that nobody has edited since.
bool isOwnPage(const fs::path& file);

}  // namespace wavtune::train
