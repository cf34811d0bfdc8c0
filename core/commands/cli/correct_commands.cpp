#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/temporary_files.h"
#include "core/base/unicode.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/terminal.h"
#include "core/data/sources/read_dataset.h"
#include "core/eval/report/figures.h"
#include "core/eval/review/clip_set.h"
#include "core/eval/review/score_store.h"
#include "core/launch/control/corrections.h"
#include "core/launch/control/run_control.h"
#include "core/launch/control/side_evaluation.h"
#include "core/launch/options/config_file.h"
#include "core/launch/prepare/job_data.h"

namespace wavtune {
namespace {

/// Looks in what is quick to read first: the run's evaluations, and only then its training data.
Prediction findClipOfRun(const RunFolder& run, const std::string& name) {
    std::vector<fs::path> files = {run.predictions()};
    for (const SideEvaluation& side : listSideEvaluations(ReviewFolder(run.root()))) {
        files.push_back(RunFolder(side.folder).predictions());
    }
    std::vector<Prediction> clips;
    for (const fs::path& file : files) {
        if (fs::exists(file)) {
            const ClipSet set = loadClipSet(file);
            clips.insert(clips.end(), set.clips.begin(), set.clips.end());
        }
    }
    std::optional<size_t> index = findNamedClip(keysOf(clips), name);
    if (!index) {
        Terminal terminal;
        if (const auto source = dataSourceFor(DataRole::Training, clonedOptions(run), terminal)) {
            for (const Clip& clip : readDataset(*source, terminal).clips) {
                clips.push_back({.audio = clip.audio, .offset = clip.offset, .duration = clip.duration});
            }
        }
        index = findNamedClip(keysOf(clips), name);
    }
    if (!index) {
        throw InputError(
            "the run in {} has no clip {}; give its file's name, and @SECONDS for a part of a file",
            run.root().string(), name);
    }
    return clips[*index];
}

Corrections correctionsMadeIn(const RunFolder& run) {
    const fs::path file = ReviewFolder(run.root()).scores();
    Terminal terminal;
    return fs::exists(file) ? readCorrections(file, terminal) : Corrections();
}

void printCorrections(const Corrections& corrections, bool asJson) {
    Json rows = Json::array();
    Figures figures{countOf(std::ssize(corrections), "correction"), {}, {}, 2};
    for (const auto& [clip, text] : corrections) {
        figures.rows.push_back({shortNameOf(clip), text.empty() ? "(excluded)" : text});
        rows.push_back({{"audio_filepath", clip.audio},
                        {"offset", clip.offset},
                        {"duration", clip.duration},
                        {"corrected_text", text},
                        {"excluded", text.empty()}});
    }
    fmt::print("{}", asJson ? toLine({{"corrections", rows}}) + '\n' : asPlainText(figures));
}

ScoreStore::State syncOrThrow(ScoreStore& store) {
    ScoreStore::State state = store.sync();
    if (!state.takesEdits || !state.isSaved) {
        throw InputError("{}", state.problem);
    }
    return state;
}

}  // namespace

void correctCommand(const CommandLine& line) {
    const std::vector<std::string>& words = line.positionals();
    const bool excludes = line.hasSwitch("exclude");
    const int wishes = (words.size() == 3 ? 1 : 0) + (excludes ? 1 : 0) + (line.hasSwitch("restore") ? 1 : 0);
    if (words.empty() || words.size() > 3 || wishes != (words.size() == 1 ? 0 : 1)) {
        throw InputError("give a run, a clip, and one of: its transcript in quotes, --exclude or --restore");
    }
    const RunFolder run = findRunFolder(words[0]);
    if (words.size() == 1) {
        printCorrections(correctionsMadeIn(run), line.hasSwitch("json"));
        return;
    }
    const std::string text(words.size() == 3 ? trimmed(words[2]) : "");
    if (words.size() == 3 && text.empty()) {
        throw InputError("the transcript is empty; to leave the clip out, give --exclude");
    }
    const Prediction clip = findClipOfRun(run, words[1]);
    const ClipKey key = ClipKey::of(clip);
    ScoreStore store(ReviewFolder(run.root()).scores());
    for (const ScoreEdit& edit : syncOrThrow(store).scores->editsThatReadmit(key)) {
        store.save(edit);
    }
    store.save(excludes ? ScoreEdit{key, clip.predictedText, ScoreEdit::Field::Verdict,
                                    verdictName(Verdict::BadAudio)}
                        : ScoreEdit{key, {}, ScoreEdit::Field::Correction, text});
    const ScoreStore::State state = syncOrThrow(store);
    if (!state.problem.empty()) {
        Terminal().warning(state.problem);
    }
    const Corrections corrections = state.scores->corrections();
    if (line.hasSwitch("json")) {
        printCorrections(corrections, true);
        return;
    }
    fmt::print("{} is {}. `wavtune retrain` would use {}.\n", printable(shortNameOf(key)),
               excludes       ? "excluded"
               : text.empty() ? "as in the data again"
                              : "corrected",
               countOf(std::ssize(corrections), "correction"));
}

void retrainCommand(const CommandLine& line) {
    if (line.positionals().size() != 1) {
        throw InputError("name the run to repeat with its corrections: wavtune retrain RUN");
    }
    const RunFolder run = findRunFolder(line.positionals().front());
    const TemporaryFolder folder;
    const fs::path config = fs::path(folder.path()) / "again.json";
    writeConfigFile(config, optionsWithCorrections(run.root(), correctionsMadeIn(run)));
    trainCommand(line.withPositionals({config}));
}

}  // namespace wavtune
