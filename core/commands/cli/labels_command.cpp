#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/parallel.h"
#include "core/base/temporary_files.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/run_supervisor.h"
#include "core/eval/logits/label_doubt.h"
#include "core/eval/logits/stored_logits.h"

namespace wavtune::commands {
namespace {

constexpr size_t kDoubtfulClipsShown = 20;
constexpr size_t kSuspectsShown = 3;

void evaluateOnTrainingSet(config::Options& options) {
    if (!options.has("train_file") && !options.has("dataset_name")) {
        throw InputError("--training_set needs a run that was trained, or --train_file or --dataset_name");
    }
    options.set("eval_file", options.value("train_file"));
    options.set("eval_split_name", options.value("train_split_name"));
    // A run holds clips out before it counts to its limit.
    options.set("max_eval_samples",
                options.number("eval_holdout") > 0 ? Json() : options.value("max_train_samples"));
}

/// The references may have been edited since their doubt scores were computed.
std::vector<train::Prediction> readWithFreshDoubts(const fs::path& file) {
    std::vector<train::Prediction> predictions = train::readPredictions(file);
    if (const std::optional<eval::StoredLogits> logits = eval::StoredLogits::beside(file, predictions)) {
        forEachIndex(predictions.size(), [&](size_t index) {
            if (train::Prediction& clip = predictions[index]; clip.doubt) {
                eval::LabelDoubt doubt = eval::doubtLabel(logits->read(static_cast<int64_t>(index)),
                                                          clip.text, logits->vocabulary());
                clip.doubt = doubt.score;
                clip.suspects = std::move(doubt.suspects);
            }
        });
    }
    return predictions;
}

std::string describeSuspect(const train::SuspectWords& suspect) {
    const auto quoted = [](const std::string& words) {
        return words.empty() ? "nothing" : '"' + printable(words) + '"';
    };
    return fmt::format("{:.2f}-{:.2f} s: {} is written, {} is heard", suspect.start, suspect.end,
                       quoted(suspect.written), quoted(suspect.heard));
}

void printRanking(const std::vector<train::Prediction>& ranking, size_t shown) {
    fmt::print("{:>5}  {:>6}  Clip\n", "Rank", "Doubt");
    for (size_t rank = 0; rank < shown; ++rank) {
        const train::Prediction& clip = ranking[rank];
        fmt::print("{:>5}  {:>6.1f}  {}{}\n{:15}{}\n", rank + 1, clip.doubt.value_or(0),
                   printable(clip.audio), clip.offset > 0 ? fmt::format(", from {:.2f} s", clip.offset) : "",
                   "", printable(clip.text));
        for (const train::SuspectWords& suspect :
             std::span(clip.suspects).first(std::min(clip.suspects.size(), kSuspectsShown))) {
            fmt::print("{:17}{}\n", "", describeSuspect(suspect));
        }
    }
    if (shown < ranking.size()) {
        fmt::print("These are the first {} of {}; --list shows all.\n", shown,
                   countOf(std::ssize(ranking), "clip"));
    }
}

Json rankingAsJson(const std::vector<train::Prediction>& ranking) {
    Json rows = Json::array();
    for (const train::Prediction& clip : ranking) {
        const Json whole = clip;
        Json& row = rows.emplace_back();
        for (const char* key :
             {"audio_filepath", "offset", "duration", "text", "pred_text", "doubt", "suspects"}) {
            row[key] = whole[key];
        }
    }
    return {{"ranking", rows}};
}

}  // namespace

// Every evaluation computes doubt scores, so this only sorts them, and evaluates first if need be.
void labelsCommand(const config::CommandLine& line) {
    if (line.positionals().size() > 1 || (line.positionals().empty() && line.assignments().empty())) {
        throw InputError(
            "name one run or dataset: wavtune labels RUN, or wavtune labels DATA --model_name_or_path M");
    }
    const fs::path target = line.positionals().empty() ? "" : line.positionals().front();
    const bool isRun = !target.empty() && isFromRun(target);
    fs::path file = train::RunFolder(target).predictions();
    std::vector<train::Prediction> ranking;
    if (isRun && line.assignments().empty() && !line.hasSwitch("training_set") && fs::exists(file)) {
        ranking = readWithFreshDoubts(file);
    }
    const auto isDoubted = [](const train::Prediction& clip) { return clip.doubt.has_value(); };
    RunSupervisor supervisor;
    std::optional<TemporaryFolder> unseen;
    if (std::ranges::none_of(ranking, isDoubted)) {
        config::Options options = isRun ? optionsToEvaluateAgain(target) : config::Options();
        if (!isRun && !target.empty()) {
            options.set("eval_file", target.string());
        }
        line.applyTo(options);
        if (line.hasSwitch("training_set")) {
            evaluateOnTrainingSet(options);
        }
        if (!options.has("output_dir")) {
            options.set("output_dir", unseen.emplace().path());
            options.set("save_logits", false);
        }
        file = evaluateGreedily(options, supervisor);
        ranking = train::readPredictions(file);
    }
    if (std::ranges::none_of(ranking, isDoubted)) {
        throw InputError("these clips have no transcripts to doubt; choose transcribed data and a CTC model");
    }
    std::ranges::stable_sort(ranking, std::greater(), &train::Prediction::doubt);
    if (line.hasSwitch("json")) {
        fmt::print("{}\n", toLine(rankingAsJson(ranking)));
        return;
    }
    printRanking(ranking,
                 line.hasSwitch("list") ? ranking.size() : std::min(ranking.size(), kDoubtfulClipsShown));
    fmt::print(
        "{}\n",
        unseen ? "With --output_dir, the results are kept, and the window can play and correct them."
               : "Listen and correct with: wavtune gui " + printable(shellWord(file.parent_path().native())));
}

}  // namespace wavtune::commands
