#include "core/eval/analysis/evaluation.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/unicode.h"
#include "core/eval/logits/forced_alignment.h"
#include "core/eval/logits/stored_logits.h"
#include "core/train/run/run_folder.h"
#include "core/train/run/run_summary.h"

namespace wavtune::eval {
namespace {

/// `folder` itself if no run is at it or just above it.
fs::path runFolderAround(const fs::path& folder) {
    const bool isInside = !fs::exists(train::RunFolder(folder).events()) &&
                          fs::exists(train::RunFolder(folder.parent_path()).events());
    return isInside ? folder.parent_path() : folder;
}

std::vector<AlignedStep> stepsBetween(std::vector<std::string> said, std::vector<std::string> heard,
                                      int clip) {
    const std::vector<Edit> edits = speech::listEdits(said, heard);
    std::vector<AlignedStep> steps;
    steps.reserve(edits.size());
    int nextReference = 0;
    int nextHypothesis = 0;
    for (const Edit edit : edits) {
        AlignedStep& step = steps.emplace_back(AlignedStep{.edit = edit, .spot = {clip}});
        if (edit == Edit::Insertion) {
            step.spot.predictedWord = nextHypothesis;
        } else {
            step.spot.referenceWord = nextReference;
            step.said = std::move(said[nextReference++]);
        }
        if (edit != Edit::Deletion) {
            step.heard = std::move(heard[nextHypothesis++]);
        }
    }
    return steps;
}

struct SpelledText {
    std::vector<std::string> characters;
    std::vector<int> wordOf;  ///< for each character

    explicit SpelledText(std::string_view text) {
        int word = -1;
        bool inWord = false;
        for (const char32_t character : toCodePoints(trimmed(text))) {
            const bool wasInWord = std::exchange(inWord, !isWhiteSpace(character));
            word += inWord && !wasInWord ? 1 : 0;
            characters.push_back(toUtf8(character));
            wordOf.push_back(word);
        }
    }
};

}  // namespace

Json EvaluationFiles::options() const {
    try {
        return readJsonObject(train::RunFolder(runFolder).config());
    } catch (const InputError&) {
        return {};
    }
}

EvaluationFiles findEvaluation(const fs::path& path) {
    if (!fs::exists(path)) {
        throw InputError(
            "{} does not exist; name a run folder, its best/, a checkpoint or a predictions file",
            path.string());
    }
    const fs::path place = fs::canonical(path);
    if (!fs::is_directory(place)) {
        return {runFolderAround(place.parent_path()), place};
    }
    const train::RunFolder run(runFolderAround(place));
    run.requireKnownFormat();
    fs::path predictions = train::RunFolder(place).predictions();
    for (const int64_t step : run.checkpointSteps()) {
        predictions = run.checkpoint(step) == place ? run.predictionsAt(step) : predictions;
    }
    if (!fs::exists(predictions)) {
        throw InputError(
            "{0} has not been evaluated; make predictions with `wavtune eval --model_name_or_path {0} "
            "--eval_file DATA --output_dir NEW`, and name NEW",
            path.string());
    }
    return {run.root(), predictions};
}

std::vector<train::EvalEvent> evaluationsOfRun(const fs::path& runFolder) {
    const train::RunSummary run = train::summarizeRun(train::RunFolder(runFolder));
    std::vector<train::EvalEvent> evaluations(run.evaluations.begin(), run.evaluations.end());
    evaluations.insert(evaluations.end(), run.otherEvaluations.begin(), run.otherEvaluations.end());
    return evaluations;
}

bool canBeAligned(const ScoredClip& clip) {
    return clip.text.size() * clip.predictedText.size() <= kMostAlignedPairs;
}

std::vector<AlignedStep> wordStepsOf(const ClipSet& set, int clip) {
    return stepsBetween(speech::splitIntoWords(set.clips[clip].text),
                        speech::splitIntoWords(set.clips[clip].predictedText), clip);
}

std::vector<AlignedStep> characterStepsOf(const ClipSet& set, int clip) {
    SpelledText said(set.clips[clip].text);
    SpelledText heard(set.clips[clip].predictedText);
    std::vector<AlignedStep> steps =
        stepsBetween(std::move(said.characters), std::move(heard.characters), clip);
    for (AlignedStep& step : steps) {
        if (step.edit == Edit::Insertion) {
            step.spot.predictedWord = heard.wordOf[step.spot.predictedWord];
        } else {
            step.spot.referenceWord = said.wordOf[step.spot.referenceWord];
        }
    }
    return steps;
}

std::optional<ClipInside> lookInside(const ClipSet& set, int clip) {
    if (!set.logitsProblem.empty()) {
        throw InputError("{}", set.logitsProblem);
    }
    if (!set.logits) {
        return std::nullopt;
    }
    const speech::Vocabulary& vocabulary = set.logits->vocabulary();
    const speech::LogProbs logProbs = set.logits->read(clip);
    ClipInside inside{logProbs.secondsPerFrame, std::vector<std::vector<LetterChance>>(logProbs.frames())};
    const int64_t blank = vocabulary.blank();
    for (int64_t frame = 0; frame < logProbs.frames(); ++frame) {
        for (int64_t id = 0; id < logProbs.classes; ++id) {
            if (const double probability = std::exp(logProbs.frame(frame)[id]);
                id != blank && probability >= kLeastLetterChance) {
                const std::string& token = vocabulary.token(id);
                inside.frames[frame].push_back(
                    {token == vocabulary.special().delimiter ? " " : token, probability});
            }
        }
        std::ranges::stable_sort(inside.frames[frame], std::greater(), &LetterChance::probability);
    }
    if (const auto alignment = forceAlign(logProbs, set.clips.at(clip).text, vocabulary)) {
        inside.referenceWords.assign(alignment->words.begin(), alignment->words.end());
    }
    return inside;
}

}  // namespace wavtune::eval
