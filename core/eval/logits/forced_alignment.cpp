#include "core/eval/logits/forced_alignment.h"

#include <cmath>

#include "core/eval/logits/forced_path.h"

namespace wavtune {
namespace {

/// `frames` is the number of frames in `word`, including this one.
void extendOverFrame(Word& word, int64_t frames, double start, double end, double probability) {
    word.start = frames == 1 ? start : word.start;
    word.end = end;
    word.confidence += (probability - word.confidence) / static_cast<double>(frames);
}

}  // namespace

std::optional<ForcedAlignment> forceAlign(const LogProbs& logProbs, std::string_view text,
                                          const Vocabulary& vocabulary, const AlignmentSettings& settings) {
    return forceAlign(framesOf(logProbs), text, vocabulary, settings);
}

std::optional<ForcedAlignment> forceAlign(const FrameSource& source, std::string_view text,
                                          const Vocabulary& vocabulary, const AlignmentSettings& settings) {
    const Spelling spelling(text, vocabulary);
    const std::optional<std::vector<PathFrame>> path = forcePath(source, spelling, settings);
    if (!path) {
        return std::nullopt;
    }
    return wordsAlong(*path, spelling, path->empty() ? 0 : source.read(0, 1).secondsPerFrame);
}

ForcedAlignment wordsAlong(const std::vector<PathFrame>& path, const Spelling& spelling,
                           double secondsPerFrame) {
    ForcedAlignment alignment{std::vector<Word>(spelling.words.size())};
    std::vector<int64_t> wordFrames(spelling.words.size());
    for (size_t frame = 0; frame < path.size(); ++frame) {
        const auto [state, logProbability] = path[frame];
        alignment.logProbability += logProbability;
        if (state % 2 == 0 || spelling.wordOfLabel[state / 2] == Spelling::kNoWord) {
            continue;
        }
        const int64_t index = spelling.wordOfLabel[state / 2];
        extendOverFrame(alignment.words[index], ++wordFrames[index],
                        static_cast<double>(frame) * secondsPerFrame,
                        static_cast<double>(frame + 1) * secondsPerFrame, std::exp(logProbability));
    }
    for (size_t index = 0; index < alignment.words.size(); ++index) {
        Word& word = alignment.words[index];
        word.text = spelling.words[index];
        if (wordFrames[index] == 0 && index > 0) {
            word.start = word.end = alignment.words[index - 1].end;
        }
    }
    return alignment;
}

}  // namespace wavtune
