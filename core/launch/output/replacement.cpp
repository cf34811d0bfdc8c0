#include "core/launch/output/replacement.h"

#include <set>

#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/config/places.h"
#include "core/eval/decoding/language_model.h"
#include "core/eval/logits/stored_logits.h"
#include "core/speech/network/model_description.h"
#include "core/train/run/checkpoint.h"
#include "core/train/run/model_folder.h"

namespace wavtune::launch {
namespace {

/// Without links and dots, so that a file has one name however it was given.
fs::path trueNameOf(const fs::path& path) {
    std::error_code unreadable;
    const fs::path name = fs::weakly_canonical(fs::absolute(path), unreadable);
    return unreadable ? path : name.has_filename() ? name : name.parent_path();
}

void addInputsOf(const config::OptionSpec& spec, const config::Options& options,
                 std::vector<fs::path>& reads) {
    if (!config::namesPlaces(spec) || !options.has(spec.name) || spec.name == "output_dir") {
        return;
    }
    config::withPlacesChanged(spec, options.value(spec.name), [&reads](const std::string& place) {
        return reads.emplace_back(place).string();
    });
    // These folders may be the output folder itself, or hold links into it.
    if (spec.name == "language_model") {
        reads.push_back(reads.back() / eval::kLanguageModelFolder);
    } else if (spec.name.ends_with("name_or_path") || spec.name == "resume_from_checkpoint") {
        std::ranges::copy_if(entriesIn(reads.back()), std::back_inserter(reads), train::isModelFile);
    }
}

/// Whether a run leaves such files out of the ledger until it ends.
bool isListedByRun(const FolderFile& file, const train::RunFolder& run) {
    return file.role == FileRole::Record || file.role == FileRole::Model ||
           liesIn(file.path, run.tensorBoard());
}

[[noreturn]] void refuseToWriteOver(const fs::path& file, const train::Ledger& ledger) {
    const std::optional<train::Ledger::Entry> entry = ledger.find(file);
    throw InputError("{} {}, and this command would write over it; move it, or choose another --output_dir",
                     file.string(),
                     entry && entry->wasWritten ? "has been edited since wavtune wrote it"
                                                : "is not from a run of wavtune");
}

void removeEmptyFolders(fs::path folder, const fs::path& root) {
    for (std::error_code notEmpty;
         folder != root && !fs::is_symlink(folder) && fs::remove(folder, notEmpty);) {
        folder = folder.parent_path();
    }
}

}  // namespace

OutputRequest OutputRequest::of(const config::Options& options, train::Writer writer) {
    OutputRequest request{options.text("output_dir"), writer, options.flag("overwrite_output_dir")};
    for (const config::OptionSpec& spec : config::optionTable()) {
        addInputsOf(spec, options, request.reads);
    }
    return request;
}

Replacement::Replacement(OutputRequest request) : request_(std::move(request)), contents_(request_.folder) {
    const std::set<fs::path> written(request_.writes.begin(), request_.writes.end());
    for (const FolderFile& file : contents_.files) {
        if (file.isOwn && (sweeps(file.role) || written.contains(file.path))) {
            replaced_.push_back(file.path);
        }
    }
    requirePermission();
    requireNothingInTheWay();
    requireInputsSafe();
}

bool Replacement::writesOver(FileRole role) const {
    const bool trains = request_.writer == train::Writer::Training;
    switch (role) {
    case FileRole::Record:
    case FileRole::Log:
    case FileRole::Scratch:
        return train::isRun(request_.writer);
    case FileRole::Model:
        return trains;
    case FileRole::Checkpoint:
    case FileRole::Guest:
        return trains && !request_.resumes;
    case FileRole::LanguageModel:
        // Half of one would be of no use.
        return request_.writer == train::Writer::LanguageModel ||
               (sweeps(role) && std::ranges::any_of(contents_.files, [role](const FolderFile& file) {
                    return file.role == role && file.isOwn;
                }));
    default:
        return false;
    }
}

bool Replacement::sweeps(FileRole role) const {
    if (request_.resumes) {
        return false;
    }
    switch (role) {
    case FileRole::Extra:
    case FileRole::Transcript:
        return train::isRun(request_.writer);
    case FileRole::LanguageModel:
        return request_.writer == train::Writer::LanguageModel ||
               (request_.writer == train::Writer::Training && contents_.holdsRun);
    case FileRole::Aligned:
        return request_.writer == train::Writer::Alignment;
    default:
        return writesOver(role);
    }
}

void Replacement::requirePermission() const {
    const train::RunFolder run(request_.folder);
    const std::string name = run.root();
    if (request_.writer == train::Writer::Evaluation && contents_.holdsTraining) {
        throw InputError("{} holds a training run, which only training replaces; choose another --output_dir",
                         name);
    }
    if (request_.overwrites || request_.resumes) {
        return;
    }
    if (request_.writer == train::Writer::LanguageModel) {
        if (const fs::path folder = run.root() / eval::kLanguageModelFolder; fs::exists(folder)) {
            throw InputError(
                "{} exists; replace it with --overwrite_output_dir, or choose another --output_dir",
                folder.string());
        }
    } else if (std::ranges::any_of(entriesIn(run.root()), [&run](const fs::path& entry) {
                   return entry != run.root() / ".lock" && entry != train::Ledger::fileIn(run.root());
               })) {
        const bool resumable = request_.writer == train::Writer::Training && contents_.holdsTraining;
        throw InputError(
            "{} is not empty; choose another --output_dir, or {}replace its run with --overwrite_output_dir",
            name, resumable ? "go on with --resume_from_checkpoint true, or " : "");
    }
}

void Replacement::requireNothingInTheWay() const {
    // Resuming a run of HF's Trainer takes over its files.
    const train::RunFolder run(request_.folder);
    const bool takesOver =
        request_.resumes && train::Ledger(run.root()).runState() == train::Ledger::RunState::Unlisted &&
        std::ranges::any_of(run.checkpointSteps(),
                            [&run](int64_t step) { return train::isHfCheckpoint(run.checkpoint(step)); });
    for (const FolderFile& file : contents_.files) {
        const bool isTrainers =
            takesOver && (file.path == run.evalResults() || file.path == run.testResults() ||
                          (file.role == FileRole::Model && file.path.parent_path() == run.root()));
        if (!file.isOwn && writesOver(file.role) && !isTrainers) {
            refuseToWriteOver(file.path, train::Ledger(run.root()));
        }
    }
    const std::set<fs::path> replaced(replaced_.begin(), replaced_.end());
    for (const fs::path& file : request_.writes) {
        if (fs::exists(fs::symlink_status(file)) && !replaced.contains(file)) {
            refuseToWriteOver(file, train::Ledger(run.root()));
        }
    }
}

void Replacement::requireInputsSafe() const {
    std::set<fs::path> atRisk;
    std::ranges::transform(replaced_, std::inserter(atRisk, atRisk.end()), trueNameOf);
    for (const FolderFile& file : contents_.files) {
        if (writesOver(file.role)) {
            atRisk.insert(trueNameOf(file.path));
        }
    }
    if (atRisk.empty()) {
        return;
    }
    const fs::path root = trueNameOf(request_.folder);
    for (const fs::path& input : request_.reads) {
        const fs::path name = trueNameOf(input);
        // The output folder, or one around it, may well hold data too; a folder within it is read whole.
        const auto next = atRisk.lower_bound(name);
        const bool holdsOne = next != atRisk.end() && liesIn(*next, name) && !liesIn(root, name);
        const bool liesInOne = next != atRisk.begin() && liesIn(name, *std::prev(next));
        if (holdsOne || liesInOne) {
            throw InputError(
                "this command reads {}, and would replace it in {}; copy it elsewhere, or choose another "
                "--output_dir",
                input.string(), request_.folder.string());
        }
    }
}

void Replacement::carryOut() const {
    const train::RunFolder run(request_.folder);
    for (const fs::path& path : replaced_) {
        fs::remove_all(path);
        removeEmptyFolders(path.parent_path(), run.root());
    }
    if (train::isRun(request_.writer)) {
        const train::Ledger ledger(run.root());
        std::vector<fs::path> others;
        for (const FolderFile& file : contents_.files) {
            if (!file.isOwn && !writesOver(file.role) && isListedByRun(file, run)) {
                others.push_back(file.path);
            } else if (request_.resumes && file.role == FileRole::Model &&
                       file.path.filename() == speech::kWeightsFile) {
                ledger.add(file.path, request_.writer);  // Release 0.1.0 and HF's Trainer did not list them.
            }
        }
        ledger.openRun(others);
    }
}

void closeLedger(const fs::path& folder, train::Writer writer) {
    const train::Ledger ledger(folder);
    for (const FolderFile& file : FolderContents(folder).files) {
        if (file.isOwn && isListedByRun(file, train::RunFolder(folder))) {
            ledger.add(file.path, writer);
        }
    }
    ledger.closeRun();
}

void replacePredictions(const fs::path& folder, const std::vector<train::Prediction>& predictions) {
    const fs::path file = train::RunFolder(folder).predictions();
    fs::remove(eval::logitsFileOf(file));
    train::writePredictions(file, predictions);
    train::Ledger(folder).add(file, train::Writer::Evaluation);
}

void listLanguageModel(const fs::path& folder, const FolderContents& before) {
    const train::Ledger ledger(folder);
    for (const FolderFile& file : FolderContents(folder).files) {
        if (file.role != FileRole::LanguageModel) {
            continue;
        }
        const auto old = std::ranges::find(before.files, file.path, &FolderFile::path);
        if (old == before.files.end() || old->isOwn) {
            ledger.add(file.path, train::Writer::LanguageModel);
        } else {
            ledger.disown(file.path, train::Writer::LanguageModel);
        }
    }
}

void ListedFiles::listIfThere(const fs::path& file) const {
    if (fs::exists(file)) {
        ledger_.add(file, writer_);
    }
}

void ListedFiles::write(const fs::path& file, const std::function<void(const fs::path&)>& save) const {
    if (fs::exists(fs::symlink_status(file))) {
        if (const std::optional<train::Ledger::Entry> entry = ledger_.find(file);
            !entry || !entry->isUnchanged) {
            refuseToWriteOver(file, ledger_);
        }
    }
    save(file);
    ledger_.add(file, writer_);
}

}  // namespace wavtune::launch
