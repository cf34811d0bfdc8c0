#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/temporary_files.h"
#include "core/base/unicode.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/terminal.h"
#include "core/data/sources/read_dataset.h"
#include "core/eval/archive/suggestions.h"
#include "core/eval/report/figures.h"
#include "core/eval/review/clip_set.h"
#include "core/eval/review/score_store.h"
#include "core/eval/transcript/transcript_formats.h"
#include "core/launch/control/corrections.h"
#include "core/launch/control/next_run.h"
#include "core/launch/control/run_control.h"
#include "core/launch/control/side_evaluation.h"
#include "core/launch/options/config_file.h"
#include "core/launch/prepare/job_data.h"
#include "core/launch/results/known_audio.h"

namespace wavtune::commands {
namespace {

/// Looks in what is quick to read first: the run's evaluations, and only then its training data.
train::Prediction findClipOfRun(const train::RunFolder& run, const std::string& name) {
    std::vector<fs::path> files = {run.predictions()};
    for (const launch::SideEvaluation& side : launch::listSideEvaluations(train::ReviewFolder(run.root()))) {
        files.push_back(train::RunFolder(side.folder).predictions());
    }
    std::vector<train::Prediction> clips;
    for (const fs::path& file : files) {
        if (fs::exists(file)) {
            const eval::ClipSet set = eval::loadClipSet(file);
            clips.insert(clips.end(), set.clips.begin(), set.clips.end());
        }
    }
    std::optional<size_t> index = eval::findNamedClip(eval::keysOf(clips), name);
    if (!index) {
        Terminal terminal;
        if (const auto source =
                launch::dataSourceFor(launch::DataRole::Training, launch::clonedOptions(run), terminal)) {
            for (const data::Clip& clip : data::readDataset(*source, terminal).clips) {
                clips.push_back({.audio = clip.audio, .offset = clip.offset, .duration = clip.duration});
            }
        }
        index = eval::findNamedClip(eval::keysOf(clips), name);
    }
    if (!index) {
        throw InputError(
            "the run in {} has no clip {}; give its file's name, and @SECONDS for a part of a file",
            run.root().string(), name);
    }
    return clips[*index];
}

void printCorrections(const eval::Corrections& corrections, bool asJson) {
    Json rows = Json::array();
    eval::Figures figures{countOf(std::ssize(corrections), "correction"), {}, {}, 2};
    for (const auto& [clip, text] : corrections) {
        figures.rows.push_back({eval::shortNameOf(clip), text.empty() ? "(excluded)" : text});
        rows.push_back({{"audio_filepath", clip.audio},
                        {"offset", clip.offset},
                        {"duration", clip.duration},
                        {"corrected_text", text},
                        {"excluded", text.empty()}});
    }
    fmt::print("{}", asJson ? toLine({{"corrections", rows}}) + '\n' : eval::asPlainText(figures));
}

eval::Archive archiveAt(const fs::path& folder) {
    eval::Archive archive(folder);
    if (!archive.exists()) {
        throw InputError("{} holds no transcription; give the --output_dir of `wavtune transcribe`",
                         folder.string());
    }
    return archive;
}

eval::ScoreStore::State syncOrThrow(eval::ScoreStore& store) {
    eval::ScoreStore::State state = store.sync();
    if (!state.takesEdits || !state.isSaved) {
        throw InputError("{}", state.problem);
    }
    return state;
}

}  // namespace

void correctCommand(const config::CommandLine& line) {
    const std::vector<std::string>& words = line.positionals();
    const bool excludes = line.hasSwitch("exclude");
    const int wishes = (words.size() == 3 ? 1 : 0) + (excludes ? 1 : 0) + (line.hasSwitch("restore") ? 1 : 0);
    if (words.empty() || words.size() > 3 || wishes != (words.size() == 1 ? 0 : 1)) {
        throw InputError("give a run, a clip, and one of: its transcript in quotes, --exclude or --restore");
    }
    const train::RunFolder run = launch::findRunFolder(words[0]);
    if (words.size() == 1) {
        Terminal terminal;
        printCorrections(launch::correctionsMadeIn(run.root(), terminal), line.hasSwitch("json"));
        return;
    }
    const std::string text(words.size() == 3 ? trimmed(words[2]) : "");
    if (words.size() == 3 && text.empty()) {
        throw InputError("the transcript is empty; to leave the clip out, give --exclude");
    }
    const train::Prediction clip = findClipOfRun(run, words[1]);
    const eval::ClipKey key = eval::ClipKey::of(clip);
    eval::ScoreStore store(train::ReviewFolder(run.root()).scores());
    for (const eval::ScoreEdit& edit : syncOrThrow(store).scores->editsThatReadmit(key)) {
        store.save(edit);
    }
    store.save(excludes ? eval::ScoreEdit{key, clip.predictedText, eval::ScoreEdit::Field::Verdict,
                                          eval::verdictName(eval::Verdict::BadAudio)}
                        : eval::ScoreEdit{key, {}, eval::ScoreEdit::Field::Correction, text});
    const eval::ScoreStore::State state = syncOrThrow(store);
    if (!state.problem.empty()) {
        Terminal().warning(state.problem);
    }
    const eval::Corrections corrections = state.scores->corrections();
    if (line.hasSwitch("json")) {
        printCorrections(corrections, true);
        return;
    }
    fmt::print("{} is {}. `wavtune retrain` would use {}.\n", printable(eval::shortNameOf(key)),
               excludes       ? "excluded"
               : text.empty() ? "as in the data again"
                              : "corrected",
               countOf(std::ssize(corrections), "correction"));
}

void retrainCommand(const config::CommandLine& line) {
    if (line.positionals().size() != 1) {
        throw InputError("name the run to repeat with its corrections: wavtune retrain RUN");
    }
    const train::RunFolder run = launch::findRunFolder(line.positionals().front());
    config::Options asked;
    line.applyTo(asked);
    Terminal terminal;
    const launch::NextRun next = launch::planNextRun(
        run.root(), launch::correctionsMadeIn(run.root(), terminal),
        asked.has("archive") ? launch::checkedLinesIn(archiveAt(asked.text("archive")))
                             : launch::checkedLinesIn(eval::openOwnArchive(), run.root()));
    terminal.info(fmt::format("Since that run: {}.", next.describe()));

    const bool changesSettings = line.assignments().size() > (asked.has("archive") ? 1U : 0U);
    if (!next.changesTraining() && !changesSettings) {
        terminal.info(
            "The training data is the same, so the model is only scored again; --output_dir trains anyway.");
        std::vector<std::string> words = {run.root(), "--corrections", next.options.text("corrections")};
        if (line.hasSwitch("json")) {
            words.emplace_back("--json");
        }
        evalRunOrModelCommand(config::CommandLine(words, {"json"}));
        return;
    }
    const TemporaryFolder folder;
    const fs::path config = fs::path(folder.path()) / "again.json";
    launch::writeConfigFile(config, next.options);
    trainCommand(line.withPositionals({config}));
}

void suggestCommand(const config::CommandLine& line) {
    if (line.positionals().size() != 1) {
        throw InputError("name the --output_dir of a transcription: wavtune suggest FOLDER");
    }
    Terminal terminal;
    Json rows = Json::array();
    eval::Figures figures{"To check next", {}, {}, 2};
    for (const auto& [recording, utterance] :
         eval::suggestWhatToCheck(archiveAt(line.positionals().front()), terminal)) {
        rows.push_back(eval::manifestRowOf(recording.file, utterance));
        figures.rows.push_back(
            {fmt::format("{}@{:.2f}", recording.name.native(), utterance.start), utterance.text()});
    }
    terminal.clearStatus();
    fmt::print("{}",
               line.hasSwitch("json") ? toLine({{"suggestions", rows}}) + '\n' : eval::asPlainText(figures));
}

void locateCommand(const config::CommandLine& line) {
    if (line.positionals().size() != 2) {
        throw InputError(
            "name a run, and the folder that its recordings are in now: wavtune locate RUN FOLDER");
    }
    const std::string& owner = line.positionals().front();
    Terminal terminal;
    const data::Located located = data::locateAudio(
        launch::knownAudioOf(eval::Archive(owner).exists() ? fs::path(owner)
                                                           : launch::findRunFolder(owner).root()),
        line.positionals().back(), terminal);
    terminal.clearStatus();
    if (located.found < located.missing) {
        throw InputError(
            "found {} of the {} that were looked for; run it again with another folder for the rest",
            located.found, countOf(located.missing, "missing recording"));
    }
    fmt::print("{}\n", located.missing == 0 ? "No recording is missing." : "Found the recordings.");
}

}  // namespace wavtune::commands
