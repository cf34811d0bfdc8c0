#include "core/launch/output/folder_contents.h"

#include <regex>
#include <set>

#include <fcntl.h>

#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/data/annotation/annotation.h"
#include "core/eval/archive/archive.h"
#include "core/eval/decoding/language_model.h"
#include "core/eval/logits/stored_logits.h"
#include "core/eval/transcript/transcript_formats.h"
#include "core/speech/network/model_description.h"
#include "core/train/run/model_folder.h"
#include "core/train/run/predictions.h"
#include "core/train/run/run_folder.h"

namespace wavtune::launch {
namespace {

bool isPlainFile(const fs::path& path) {
    return fs::is_regular_file(fs::symlink_status(path));
}

bool hasNearItsStart(const fs::path& file, std::string_view text, int64_t bytes = kMiB) {
    return isPlainFile(file) && readAt(openFile(file, O_RDONLY), 0, bytes).find(text) != std::string::npos;
}

Json settingsOfRun(const train::RunFolder& run) {
    try {
        return readJsonObject(run.config());
    } catch (const InputError&) {
        return Json::object();
    }
}

/// Fills FolderContents.
class FolderSurvey {
public:
    FolderSurvey(const fs::path& root, FolderContents& contents)
        : run_(root), ledger_(root), settings_(settingsOfRun(run_)), contents_(contents) {
        const bool hasRunFiles = ledger_.runState() != train::Ledger::RunState::Unlisted ||
                                 fs::exists(run_.events()) || !run_.checkpointSteps().empty();
        hasOwnSettings_ = settings_.contains("format_version") && hasRunFiles;
        hasOwnEvents_ = hasNearItsStart(run_.events(), R"("event":"start")");
        hasOwnCheckpoints_ = std::ranges::any_of(run_.checkpointSteps(), [this](int64_t step) {
            return train::isOwnCheckpoint(run_.checkpoint(step));
        });
        contents_.holdsRun = hasOwnSettings_ || hasOwnEvents_;
        trains_ = contents_.holdsRun && settings_.value("do_train", Json()) != false;
    }

    void addAll() {
        addModels();
        addLanguageModel(run_.root(), FileRole::LanguageModel);
        addRecords();
        addExtras();
        addTranscriptsAndClips();
        addScratch();
        addIfThere(run_.events(), FileRole::Log,
                   hasOwnEvents_ || (hasOwnSettings_ && isPlainFile(run_.events())));
        addIfThere(run_.config(), FileRole::Log, contents_.holdsRun);
        contents_.holdsTraining =
            (trains_ && hasOwnSettings_) || std::ranges::any_of(contents_.files, [](const FolderFile& file) {
                return file.isOwn && (file.role == FileRole::Model || file.role == FileRole::Checkpoint);
            });
    }

private:
    void addIfThere(const fs::path& path, FileRole role, bool isOwn) {
        if (fs::exists(fs::symlink_status(path))) {
            contents_.files.push_back({path, role, isOwn});
        }
    }

    /// `looksOwn` decides only for a run that has not listed its files.
    void addRunFile(const fs::path& path, FileRole role, bool looksOwn) {
        // A run lists its weights as it writes them, so they are known even after a kill.
        if (ledger_.runState() == train::Ledger::RunState::Open && path.filename() == speech::kWeightsFile) {
            addIfThere(path, role, looksOwn && isPlainFile(path) && ledger_.knowsContentOf(path));
            return;
        }
        const std::optional<train::Ledger::Entry> entry = ledger_.find(path);
        addIfThere(
            path, role,
            entry ? entry->isUnchanged
                  : looksOwn && ledger_.runState() != train::Ledger::RunState::Closed && isPlainFile(path));
    }

    void addModels() {
        const bool mayHaveFinalModel = trains_ && (ledger_.runState() == train::Ledger::RunState::Open ||
                                                   fs::exists(run_.trainResults()));
        const fs::path config = run_.root() / "config.json";
        for (const fs::path& file : entriesIn(run_.root())) {
            if (train::isModelFile(file) || file == run_.trainResults() || file == run_.trainerState() ||
                file == run_.trainedClips()) {
                addRunFile(file, FileRole::Model,
                           (train::isModelFile(file) ? mayHaveFinalModel : trains_) &&
                               (file != config || hasNearItsStart(file, "\"model_type\"")));
            }
        }
        addModelFolder(run_.best(), FileRole::Model);
        for (const fs::path& folder : entriesIn(run_.keptForAverage(0).parent_path())) {
            if (std::regex_match(folder.filename().native(), std::regex(R"(step-\d+)"))) {
                addModelFolder(folder, FileRole::Model);
            }
        }
        for (const fs::path& folder : entriesIn(run_.abandoned())) {
            if (std::regex_match(folder.filename().native(), std::regex(R"((checkpoint|final)(-\d+)+)"))) {
                addModelFolder(folder, FileRole::Model);
            }
        }
        for (const int64_t step : run_.checkpointSteps()) {
            addModelFolder(run_.checkpoint(step), FileRole::Checkpoint);
        }
    }

    /// A checkpoint is not in the ledger: it lists its own files, and a damaged one must be replaceable.
    void addModelFolder(const fs::path& folder, FileRole role) {
        if (!fs::is_directory(fs::symlink_status(folder))) {
            addIfThere(folder, role, false);
            return;
        }
        if (entriesIn(folder).empty()) {
            addIfThere(folder, role, true);
        }
        const std::set<fs::path> languageModel = addLanguageModel(folder, FileRole::Guest);
        for (const fs::path& file : entriesIn(folder)) {
            if (!train::isKeptWithModel(file)) {
                if (!languageModel.contains(file)) {
                    addIfThere(file, FileRole::Guest, file == train::Ledger::fileIn(folder));
                }
            } else if (role == FileRole::Checkpoint) {
                addIfThere(file, role, train::isOwnCheckpoint(folder) && isPlainFile(file));
            } else {
                addRunFile(
                    file, role,
                    (trains_ || hasOwnCheckpoints_) && (fs::exists(train::RunFolder(folder).evalResults()) ||
                                                        folder.parent_path() == run_.abandoned()));
            }
        }
    }

    /// Returns the entries of `modelFolder` that it accounts for.
    std::set<fs::path> addLanguageModel(const fs::path& modelFolder, FileRole role) {
        const fs::path folder = modelFolder / eval::kLanguageModelFolder;
        const fs::path alphabet = modelFolder / "alphabet.json";
        const train::Ledger ledger(modelFolder);
        const bool isFolder = fs::is_directory(fs::symlink_status(folder));
        std::vector<fs::path> files = isFolder ? entriesIn(folder) : std::vector{folder};
        files.push_back(alphabet);
        // pyctcdecode writes the same names, but its JSON on one line.
        const bool isUnlistedAndOwn =
            !ledger.find(folder / "unigrams.txt") && hasNearItsStart(folder / "attrs.json", "{\n  \"", 5);
        const std::regex ownNames(
            R"(\d+gram\.(arpa|bin)|unigrams\.txt|attrs\.json|\.off|\.tuned_clips|alphabet\.json)");
        for (const fs::path& file : files) {
            const std::optional<train::Ledger::Entry> entry = ledger.find(file);
            addIfThere(file, role,
                       entry ? entry->isUnchanged
                             : isUnlistedAndOwn && isPlainFile(file) &&
                                   std::regex_match(file.filename().native(), ownNames));
        }
        return {folder, alphabet};
    }

    void addRecords() {
        for (const fs::path& file :
             {run_.predictions(), eval::logitsFileOf(run_.predictions()), run_.evalResults(),
              run_.testPredictions(), eval::logitsFileOf(run_.testPredictions()), run_.testResults(),
              run_.setAside(), run_.knownAudio(), run_.root() / "training_words.json"}) {
            addRunFile(file, FileRole::Record, contents_.holdsRun);
        }
        for (int64_t round = 1; fs::exists(run_.pseudoLabels(round)); ++round) {
            addRunFile(run_.pseudoLabels(round), FileRole::Record, contents_.holdsRun);
        }
        std::set<std::string> sets = {"", "test", "average"};
        for (const Json& set : settings_.value("eval_sets", Json())) {
            const std::string entry = asText(set);
            sets.insert(entry.substr(0, entry.find('=')));
        }
        const std::regex ofStep(R"(step-\d+(?:-(.+))?\.(?:jsonl|logits))");
        for (const fs::path& file : entriesIn(run_.predictionsAt(0).parent_path())) {
            const std::string name = file.filename();
            if (std::smatch match; std::regex_match(name, match, ofStep)) {
                addRunFile(file, FileRole::Record, contents_.holdsRun && sets.contains(match[1]));
            }
        }
    }

    void addExtras() {
        for (const fs::path& page : {run_.modelCard(), run_.spareModelCard(), run_.root() / kReportFile}) {
            addIfThere(page, FileRole::Extra, contents_.holdsRun && train::isOwnPage(page));
        }
        for (const fs::path& folder : entriesIn(run_.tensorBoard())) {
            for (const fs::path& file : entriesIn(folder)) {
                if (file.filename().native().starts_with("events.out.tfevents.")) {
                    addRunFile(file, FileRole::Extra, contents_.holdsRun);
                }
            }
        }
        for (const fs::path& folder : entriesIn(train::ReviewFolder(run_.root()).evaluations())) {
            if (fs::is_directory(fs::symlink_status(folder)) && !train::RunFolder(folder).owner()) {
                addSideEvaluation(folder);
            }
        }
    }

    /// An evaluation of some other model stays, since people's corrections may rest on it.
    void addSideEvaluation(const fs::path& folder) {
        // The run may have moved since, so the model's path is compared with where the run was then.
        const Json settings = settingsOfRun(train::RunFolder(folder));
        const fs::path evaluations = fs::path(asText(settings.value("output_dir", Json("")))).parent_path();
        const fs::path runThen = evaluations.parent_path().parent_path();
        if (train::ReviewFolder(runThen).evaluations() != evaluations ||
            !liesIn(asText(settings.value("model_name_or_path", Json(""))), runThen)) {
            return;
        }
        if (const FolderContents side(folder); contents_.holdsRun && side.holdsRun && !side.holdsTraining) {
            for (const FolderFile& file : side.files) {
                contents_.files.push_back({file.path, FileRole::Extra, file.isOwn});
            }
            addIfThere(train::Ledger::fileIn(folder), FileRole::Extra, true);
            addIfThere(folder / ".lock", FileRole::Extra, true);
        }
    }

    void addTranscriptsAndClips() {
        std::vector<fs::path> files = {run_.root() / "clips.jsonl", run_.root() / "doubtful.jsonl"};
        const auto addAllIn = [&files](const fs::path& folder) {
            std::error_code missing;
            files.insert(files.end(),
                         fs::recursive_directory_iterator(
                             folder, fs::directory_options::skip_permission_denied, missing),
                         fs::recursive_directory_iterator());
        };
        if (const eval::Archive archive(run_.root()); archive.exists()) {
            for (const fs::path& path : {archive.draftsFolder(), archive.listFile(), archive.lockFile()}) {
                addIfThere(path, FileRole::Transcript, !fs::is_symlink(path));
            }
        }
        addAllIn(run_.root() / kTranscriptsFolder);
        if (ledger_.lists(
                train::Writer::Alignment)) {  // A corpus may have a million files under the same name.
            addAllIn(run_.root() / "clips");
        }
        for (const fs::path& file : files) {
            if (const std::optional<train::Ledger::Entry> entry = ledger_.find(file)) {
                addIfThere(
                    file,
                    entry->writer == train::Writer::Alignment ? FileRole::Aligned : FileRole::Transcript,
                    entry->isUnchanged);
            } else if (spellsPrediction(file)) {
                addIfThere(file, FileRole::Transcript, true);
            }
        }
    }

    /// An ELAN file has its date in it, so only its tiers and its media are compared.
    static std::string contentOf(const std::string& text, const fs::path& file) {
        std::string tiers;
        try {
            const data::ElanDocument document =
                file.extension() == ".eaf" ? data::parseElan(text, file) : data::ElanDocument();
            for (const data::LinkedMedia& medium : document.media) {
                tiers +=
                    fmt::format("{} {}\n", medium.paths.empty() ? "" : medium.paths.back(), medium.origin);
            }
            for (const data::Tier& tier : document.tiers) {
                tiers += fmt::format("{} {}\n", tier.name, tier.speaker);
                for (const data::Interval& interval : tier.intervals) {
                    tiers += fmt::format("{} {} {}\n", interval.start, interval.end, interval.text);
                }
            }
        } catch (const InputError&) {  // Then it is not ours, and its text matches nothing.
        }
        return tiers.empty() ? text : tiers;
    }

    /// Without a ledger, a transcript is the run's if its predictions give the very same.
    bool spellsPrediction(const fs::path& file) {
        if (!hasOwnSettings_ || trains_ || ledger_.runState() != train::Ledger::RunState::Unlisted ||
            !isPlainFile(file) || fs::file_size(file) > kMaxJsonFileBytes) {
            return false;
        }
        const std::string extension = file.extension();
        const auto [spellings, isNew] = spellings_.try_emplace(extension);
        if (isNew && !extension.empty()) {
            try {
                for (const eval::TranscriptFormat& format :
                     eval::transcriptFormatsNamed(extension.substr(1))) {
                    for (const train::Prediction& prediction : train::readPredictions(run_.predictions())) {
                        // As release 0.1.0 cut it.
                        std::vector<eval::Utterance> lines = eval::cutAtPauses(
                            prediction.words, {.pause = 0.8, .seconds = 14, .letters = 160});
                        eval::widenIntoPauses(lines, 0.3, 0, prediction.duration);
                        spellings->second.insert(
                            contentOf(format.spell({prediction.audio, prediction.duration, lines}), file));
                    }
                }
            } catch (const InputError&) {  // It is no transcript, or the run made none.
            }
        }
        return !spellings->second.empty() &&
               spellings->second.contains(contentOf(readFile(file, kMaxJsonFileBytes), file));
    }

    void addScratch() {
        const std::regex spool(R"(\.(logits|drafts)-\d+)");
        for (const fs::path& entry : entriesIn(run_.root())) {
            if (entry == run_.staging() || entry == run_.featureCache() ||
                std::regex_match(entry.filename().native(), spool)) {
                addIfThere(entry, FileRole::Scratch, contents_.holdsRun && !fs::is_symlink(entry));
            }
        }
    }

    train::RunFolder run_;
    train::Ledger ledger_;
    Json settings_;
    FolderContents& contents_;
    bool hasOwnSettings_ = false;
    bool hasOwnEvents_ = false;
    bool hasOwnCheckpoints_ = false;
    bool trains_ = false;
    std::map<std::string, std::set<std::string>> spellings_;  ///< by extension
};

}  // namespace

FolderContents::FolderContents(const fs::path& root) {
    FolderSurvey(root, *this).addAll();
}

}  // namespace wavtune::launch
