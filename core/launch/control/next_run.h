#pragma once

#include <string>
#include <vector>

#include "core/config/options.h"
#include "core/eval/archive/archive.h"
#include "core/eval/review/scores.h"

namespace wavtune::launch {

/// A run's successor: its settings and held-out clips, with what people have corrected and checked since.
struct NextRun {
    config::Options options;
    int64_t newLines = 0;
    double newSeconds = 0;
    int64_t corrections = 0;  ///< of clips that are trained on; a line that is no longer checked counts too
    int64_t correctedReferences = 0;

    /// If not, scoring the run's model again tells all that a new run would.
    bool changesTraining() const { return newLines + corrections > 0; }
    /// "12 new lines (1 min 05 s), 2 corrections and 1 corrected reference"
    std::string describe() const;

    static void fields(auto& self, auto visit) {
        visit("options", self.options);
        visit("new_lines", self.newLines);
        visit("new_seconds", self.newSeconds);
        visit("corrections", self.corrections);
        visit("corrected_references", self.correctedReferences);
    }
};

/// Transcripts by recording. A recording with none is one whose lines are no longer wanted.
using CheckedLines = std::map<std::string, std::vector<eval::Utterance>>;

/// With `draftedBy`, only of the recordings that a model of that run has transcribed.
CheckedLines checkedLinesIn(const eval::Archive& archive, const fs::path& draftedBy = {});

/// A manifest for `--train_file`, in a file of its own in the archive. Throws InputError if no line is
/// checked.
fs::path keepCheckedLines(const eval::Archive& archive);

/// The corrections and lines are copied, so that later ones cannot change the new run. Throws InputError if
/// there are none.
NextRun planNextRun(const fs::path& runFolder, eval::Corrections corrections, CheckedLines lines);

/// The run whose successor the run with this `run.json` is; empty if there is none.
fs::path previousRunOf(const Json& options);

}  // namespace wavtune::launch
