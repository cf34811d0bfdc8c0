#include "core/launch/control/next_run.h"

#include <set>

#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/base/format.h"
#include "core/base/moved_files.h"
#include "core/base/unicode.h"
#include "core/eval/transcript/transcript_formats.h"
#include "core/launch/control/corrections.h"
#include "core/launch/control/run_control.h"
#include "core/launch/control/side_evaluation.h"
#include "core/launch/output/folder_contents.h"

namespace wavtune::launch {
namespace {

/// Manifest rows by their clips.
using AddedRows = std::map<eval::ClipKey, Json>;

/// An earlier copy with the same content serves again.
fs::path keepNumbered(const fs::path& folder, const std::string& lines) {
    if (const std::string reason = whyUnwritable(folder); !reason.empty()) {
        throw InputError("cannot write {}: {}; copy the run to a folder of your own", folder.string(),
                         reason);
    }
    fs::create_directories(folder);
    for (int number = 1;; ++number) {
        fs::path file = folder / fmt::format("{}.jsonl", number);
        if (!fs::exists(file)) {
            writeFileAtomically(file, lines);
            return file;
        }
        if (fs::file_size(file) == lines.size() && readFile(file, std::ssize(lines)) == lines) {
            return file;
        }
    }
}

void addRow(AddedRows& rows, Json row) {
    const eval::ClipKey key = eval::ClipKey::of(row.get<train::Prediction>());
    rows[key] = std::move(row);
}

AddedRows readAddedRows(const std::string& file) {
    AddedRows rows;
    const MovedFiles moved;
    const std::string text = file.empty() ? "" : readFile(file, 1024 * kMiB);
    for (const std::string_view line : cutAt(text, '\n')) {
        if (Json row = trimmed(line).empty() ? Json() : parseJson(line, file);
            row.contains("audio_filepath")) {
            row["audio_filepath"] = moved.current(row["audio_filepath"]);
            addRow(rows, std::move(row));
        }
    }
    return rows;
}

AddedRows withLines(AddedRows rows, const CheckedLines& lines) {
    std::erase_if(rows, [&lines](const auto& row) { return lines.contains(row.first.audio); });
    for (const auto& [audio, utterances] : lines) {
        for (const eval::Utterance& utterance : utterances) {
            addRow(rows, eval::manifestRowOf(audio, utterance));
        }
    }
    return rows;
}

fs::path keepRows(const fs::path& folder, const AddedRows& rows) {
    std::string manifest;
    for (const auto& [clip, row] : rows) {
        manifest += toLine(row) + '\n';
    }
    return keepNumbered(train::ReviewFolder(folder).added(), manifest);
}

/// The clips that the run has scored, on any set.
std::set<eval::ClipKey> scoredClipsOf(const train::RunFolder& run) {
    std::set<eval::ClipKey> clips;
    std::set<std::string> sets;
    std::vector<fs::path> files = entriesIn(run.predictionsAt(0).parent_path());
    std::erase_if(files, [&sets](const fs::path& file) {
        const std::string stem = file.stem();
        return file.extension() != ".jsonl" || !stem.starts_with("step-") ||
               !sets.insert(stem.substr(std::min(stem.size(), stem.find('-', 5)))).second;
    });
    for (const fs::path& file : files) {
        for (const train::Prediction& clip : train::readPredictions(file)) {
            if (!clip.isTrainedOn) {
                clips.insert(eval::ClipKey::of(clip));
            }
        }
    }
    return clips;
}

/// Review can correct a recording that has only been transcribed. That is a new clip, which the data lacks.
void addTypedTranscripts(const fs::path& runFolder, eval::Corrections& corrections, CheckedLines& lines) {
    for (const SideEvaluation& side : listSideEvaluations(train::ReviewFolder(runFolder))) {
        for (const train::Prediction& clip :
             train::readPredictions(train::RunFolder(side.folder).predictions())) {
            const auto typed = corrections.find(eval::ClipKey::of(clip));
            if (clip.text.empty() && train::targetOf(clip) == config::Target::Transcript &&
                typed != corrections.end()) {
                if (!typed->second.empty()) {
                    lines[clip.audio].push_back(
                        eval::reworded({clip.offset, clip.offset + clip.duration}, typed->second));
                }
                corrections.erase(typed);
            }
        }
    }
}

void takeCorrections(const fs::path& runFolder, eval::Corrections corrections, NextRun& next) {
    SilentReporter toldByThatRun;
    eval::Corrections earlier = next.options.has("corrections")
                                    ? readCorrections(next.options.text("corrections"), toldByThatRun)
                                    : eval::Corrections();
    const std::set<eval::ClipKey> scored = scoredClipsOf(train::RunFolder(runFolder));
    for (const auto& [clip, text] : corrections) {
        if (!earlier.contains(clip) || earlier.at(clip) != text) {
            ++(scored.contains(clip) ? next.correctedReferences : next.corrections);
        }
    }
    corrections.merge(earlier);
    if (!corrections.empty()) {
        next.options.set("corrections", keepNumbered(train::ReviewFolder(runFolder).corrections(),
                                                     linesOfCorrections(corrections))
                                            .string());
    }
}

void takeLines(const fs::path& runFolder, const CheckedLines& lines, NextRun& next) {
    const AddedRows earlier = readAddedRows(next.options.text("added_train_file"));
    const AddedRows rows = withLines(earlier, lines);
    for (const auto& [clip, row] : rows) {
        if (const auto same = earlier.find(clip); same == earlier.end()) {
            ++next.newLines;
            next.newSeconds += clip.duration;
        } else if (same->second.value("text", Json()) != row.value("text", Json())) {
            ++next.corrections;
        }
    }
    next.corrections +=
        std::ranges::count_if(earlier, [&rows](const auto& row) { return !rows.contains(row.first); });
    next.options.set("added_train_file", rows.empty() ? Json() : Json(keepRows(runFolder, rows).string()));
}

}  // namespace

std::string NextRun::describe() const {
    return fmt::format("{} ({}), {} and {}", countOf(newLines, "new line"), formatDuration(newSeconds),
                       countOf(corrections, "correction"),
                       countOf(correctedReferences, "corrected reference"));
}

CheckedLines checkedLinesIn(const eval::Archive& archive, const fs::path& draftedBy) {
    CheckedLines lines;
    for (const eval::Recording& recording : archive.recordings()) {
        if (!archive.isEdited(recording)) {
            continue;
        }
        if (draftedBy.empty() ||
            liesIn(archive.draftOf(recording).value_or(eval::Draft()).model, draftedBy)) {
            std::ranges::move(archive.checkedLinesOf(recording), std::back_inserter(lines[recording.file]));
        }
    }
    return lines;
}

fs::path keepCheckedLines(const eval::Archive& archive) {
    const AddedRows rows = withLines({}, checkedLinesIn(archive));
    if (rows.empty()) {
        throw InputError("no line is checked yet; correct some, or mark them as checked");
    }
    return keepRows(archive.root(), rows);
}

NextRun planNextRun(const fs::path& runFolder, eval::Corrections corrections, CheckedLines lines) {
    NextRun next{clonedOptions(train::RunFolder(runFolder))};
    if (next.options.value("do_train") == false) {
        throw InputError("the run in {} only evaluated; give --corrections {} to `wavtune train`",
                         runFolder.string(), train::ReviewFolder(runFolder).scores().string());
    }
    addTypedTranscripts(runFolder, corrections, lines);
    takeCorrections(runFolder, std::move(corrections), next);
    takeLines(runFolder,
              config::taskOf(next.options).target == config::Target::Transcript ? lines : CheckedLines(),
              next);
    if (!next.changesTraining() && next.correctedReferences == 0) {
        throw InputError(
            "no clip of {} is corrected or excluded yet, and no new line is checked; do that in Review or "
            "Transcribe, "
            "or with `wavtune correct`",
            runFolder.string());
    }
    return next;
}

fs::path previousRunOf(const Json& options) {
    for (const char* name : {"corrections", "added_train_file"}) {
        const Json file = options.is_object() ? options.value(name, Json()) : Json();
        const fs::path folder = fs::path(file.is_string() ? file.get<std::string>() : "").parent_path();
        fs::path run = folder.parent_path().parent_path();
        if (const train::ReviewFolder review(run);
            review.corrections() == folder || review.added() == folder) {
            return run;
        }
    }
    return {};
}

}  // namespace wavtune::launch
