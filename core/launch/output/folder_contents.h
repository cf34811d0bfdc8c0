#pragma once

#include <algorithm>
#include <vector>

#include "core/train/run/ledger.h"

namespace wavtune::launch {

inline constexpr std::string_view kReportFile = "report.html";
inline constexpr std::string_view kTranscriptsFolder = "transcripts";

/// Where the transcript of the recording with this name goes.
inline fs::path transcriptFileIn(const fs::path& root, const fs::path& name, std::string_view extension) {
    return root / kTranscriptsFolder / name += extension;
}

/// By the names alone; a folder lies in itself.
inline bool liesIn(const fs::path& path, const fs::path& folder) {
    return std::ranges::mismatch(path, folder).in2 == folder.end();
}

/// What a file in an output folder is for.
enum class FileRole {
    Record,   ///< any run writes it: predictions, scores
    Log,      ///< `run.json` and `events.jsonl`, which a run that goes on keeps up to date
    Scratch,  ///< a killed run left it
    Model,    ///< only training writes it: the final model, `best/`, `averaged/`, `abandoned/`
    Checkpoint,
    Guest,          ///< it lies in one of the models' folders, and is no part of the model
    Extra,          ///< a run does without it: the model card, curves, the report, further evaluations
    Transcript,     ///< of a transcription
    LanguageModel,  ///< the folder's own
    Aligned,        ///< clips, manifests and transcripts from `align`
};

struct FolderFile {
    fs::path path;
    FileRole role;
    bool isOwn;  ///< wavtune wrote it, and nobody has edited it since
};

/// The files in a folder that have a name which wavtune writes, and whose they are. The ledger says so, and
/// where a run has not listed its files, their names and contents do.
struct FolderContents {
    explicit FolderContents(const fs::path& root);

    bool holdsRun = false;
    bool holdsTraining = false;     ///< a run that trains, or a model from one
    std::vector<FolderFile> files;  ///< the logs come last
};

}  // namespace wavtune::launch
