#pragma once

#include <functional>
#include <vector>

#include "core/config/options.h"
#include "core/launch/output/folder_contents.h"
#include "core/train/run/predictions.h"

namespace wavtune::launch {

/// What a command wants with its output folder.
struct OutputRequest {
    fs::path folder;
    train::Writer writer;
    bool overwrites = false;  ///< `--overwrite_output_dir`
    bool resumes = false;     ///< it resumes the run that is there
    std::vector<fs::path> reads;
    std::vector<fs::path> writes;  ///< beyond the names that such a job always writes

    /// Into `--output_dir`, reading every file and folder that the options name.
    static OutputRequest of(const config::Options& options, train::Writer writer);
};

/// The one place that decides what a command may delete or replace in its output folder. That is only what
/// wavtune wrote there for the same kind of job, if nobody has edited it and the command does not read it.
class Replacement {
public:
    /// Changes nothing. Throws InputError if anything else would be lost.
    explicit Replacement(OutputRequest request);

    /// Removes what the job replaces. For a run, the ledger then says that one is under way.
    void carryOut() const;

private:
    /// Whether the job writes, or may write, under the names of that role.
    bool writesOver(FileRole role) const;
    /// Whether the earlier job's files of that role are deleted before this one starts.
    bool sweeps(FileRole role) const;
    void requirePermission() const;
    void requireNothingInTheWay() const;
    void requireInputsSafe() const;

    OutputRequest request_;
    FolderContents contents_;
    std::vector<fs::path> replaced_;
};

/// Lists the files of the run that has just ended in `folder`, so that later edits to them show.
void closeLedger(const fs::path& folder, train::Writer writer);

/// For a transcription that was made in several goes, of which the run has recorded only the last.
void replacePredictions(const fs::path& folder, const std::vector<train::Prediction>& predictions);

/// Lists the language model that has just been written in `folder`, but for what was a person's `before`.
void listLanguageModel(const fs::path& folder, const FolderContents& before);

/// Writes and lists the files of a job that adds them one by one, long after its Replacement was decided.
class ListedFiles {
public:
    ListedFiles(const fs::path& folder, train::Writer writer) : ledger_(folder), writer_(writer) {}

    /// Throws InputError, and does not call `save`, if a person's file has come to be there.
    void write(const fs::path& file, const std::function<void(const fs::path&)>& save) const;
    /// For a file that `save` may have written beside its own.
    void listIfThere(const fs::path& file) const;

private:
    train::Ledger ledger_;
    train::Writer writer_;
};

}  // namespace wavtune::launch
