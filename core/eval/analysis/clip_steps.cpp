#include "core/eval/analysis/clip_steps.h"

#include "core/base/unicode.h"
#include "core/eval/review/alignment.h"

namespace wavtune {
namespace {

std::vector<AlignedStep> stepsBetween(std::vector<std::string> said, std::vector<std::string> heard,
                                      int clip) {
    const std::vector<Edit> edits = listEdits(said, heard);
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

bool canBeAligned(const ScoredClip& clip) {
    return clip.text.size() * clip.predictedText.size() <= kMostAlignedPairs;
}

std::vector<AlignedStep> wordStepsOf(const ClipSet& set, int clip) {
    return stepsBetween(splitIntoWords(set.clips[clip].text), splitIntoWords(set.clips[clip].predictedText),
                        clip);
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

}  // namespace wavtune
