#include "core/logits/forced_alignment.h"

#include <cmath>

#include "core/logits/forced_path.h"
#include "core/text/unicode.h"

namespace wavtune {
namespace {

/// `frames` counts those that `word` has, this one included.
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
    return wordsAlong(*path, spelling, vocabulary, path->empty() ? 0 : source.read(0, 1).secondsPerFrame);
}

ForcedAlignment wordsAlong(const std::vector<PathFrame>& path, const Spelling& spelling,
                           const Vocabulary& vocabulary, double secondsPerFrame) {
    ForcedAlignment alignment{std::vector<ForcedWord>(spelling.words.size())};
    int64_t wordFrames = 0;
    int64_t letterFrames = 0;
    for (size_t frame = 0; frame < path.size(); ++frame) {
        const auto [state, logProbability] = path[frame];
        alignment.logProbability += logProbability;
        if (state % 2 == 0 || spelling.wordOfLabel[state / 2] == Spelling::kNoWord) {
            continue;
        }
        ForcedWord& word = alignment.words[spelling.wordOfLabel[state / 2]];
        wordFrames = word.letters.empty() ? 1 : wordFrames + 1;
        if (frame == 0 || path[frame - 1].state != state) {
            const std::string& token = vocabulary.token(spelling.classOf(state));
            word.letters.push_back(
                {vocabulary.lowerCaseText() ? lowerCased(token, vocabulary.rules().language) : token});
            letterFrames = 0;
        }
        const double start = static_cast<double>(frame) * secondsPerFrame;
        const double end = static_cast<double>(frame + 1) * secondsPerFrame;
        extendOverFrame(word, wordFrames, start, end, std::exp(logProbability));
        extendOverFrame(word.letters.back(), ++letterFrames, start, end, std::exp(logProbability));
    }
    for (size_t index = 0; index < alignment.words.size(); ++index) {
        ForcedWord& word = alignment.words[index];
        word.text = spelling.words[index];
        if (word.letters.empty() && index > 0) {
            word.start = word.end = alignment.words[index - 1].end;
        }
    }
    return alignment;
}

}  // namespace wavtune
