#include "core/eval/logits/label_doubt.h"

#include <fmt/format.h>

#include "core/eval/logits/forced_alignment.h"
#include "core/eval/logits/greedy_reading.h"
#include "core/speech/scoring/error_rate.h"

namespace wavtune::eval {
namespace {

/// A lower score, in nats, is a near tie between two spellings.
constexpr double kMinSuspectDoubt = 2;
/// The rough cost in nats of a letter that is not in the audio. It scores a text too long for its frames.
constexpr double kAbsentLetterCost = 10;

/// A word of the transcript, with its frames up to the next word. Its cost is the log-prob of the greedy path
/// over those frames minus that of the forced path, in nats.
struct WordStretch {
    int64_t firstFrame = 0;
    int64_t frames = 0;
    double cost = 0;
};

std::vector<WordStretch> stretchesOf(const speech::LogProbs& logProbs, const LabelSequence& spelling,
                                     const std::vector<PathFrame>& path) {
    const auto isLetter = [&](int64_t id) { return id != spelling.blank && id != spelling.delimiter; };
    std::vector<WordStretch> stretches(std::max<size_t>(spelling.words.size(), 1));
    int64_t word = 0;
    for (int64_t frame = 0; frame < logProbs.frames(); ++frame) {
        const auto [state, logProbability] = path[frame];
        if (state % 2 == 1) {
            const int64_t label =
                state / 2 + (spelling.wordOfLabel[state / 2] == LabelSequence::kNoWord ? 1 : 0);
            word = spelling.wordOfLabel[label];
        }
        WordStretch& stretch = stretches[word];
        stretch.firstFrame = stretch.frames++ == 0 ? frame : stretch.firstFrame;
        // Frames with only blanks and delimiters do not count: "any one" and "anyone" sound the same.
        if (const int64_t greedyId = logProbs.likeliest(frame);
            isLetter(greedyId) || isLetter(spelling.classOf(state))) {
            stretch.cost += speech::finiteLogProb(logProbs.frame(frame)[greedyId]) - logProbability;
        }
    }
    return stretches;
}

template <class Words>
std::string joinedWords(const Words& words, std::string_view separator) {
    std::vector<std::string_view> texts(words.size());
    std::ranges::transform(words, texts.begin(), &speech::Word::text);
    return fmt::format("{}", fmt::join(texts, separator));
}

/// A recognition error is usually off by a letter or two, however confident, while a wrong transcript differs
/// in most letters. So the cost is scaled by the share of letters that differ.
train::SuspectWords compareWords(std::span<const speech::Word> written, int64_t firstWord,
                                 std::span<const speech::Word> heard, double cost) {
    while (!written.empty() && !heard.empty() && written.front().text == heard.front().text) {
        written = written.subspan(1);
        heard = heard.subspan(1);
        ++firstWord;
    }
    while (!written.empty() && !heard.empty() && written.back().text == heard.back().text) {
        written = written.first(written.size() - 1);
        heard = heard.first(heard.size() - 1);
    }
    const speech::EditCounts edits =
        speech::countCharacterEdits(joinedWords(written, ""), joinedWords(heard, ""));
    if (edits.errors() == 0) {
        return {};
    }
    const int64_t letters = edits.referenceLength + std::max<int64_t>(edits.insertions - edits.deletions, 0);
    train::SuspectWords suspect{
        .firstWord = firstWord,
        .wordCount = std::ssize(written),
        .written = joinedWords(written, " "),
        .heard = joinedWords(heard, " "),
        .start = written.empty() ? heard.front().start : written.front().start,
        .end = written.empty() ? heard.back().end : written.back().end,
        .doubt = cost * static_cast<double>(edits.errors()) / static_cast<double>(letters)};
    if (!heard.empty()) {
        suspect.start = std::min(suspect.start, heard.front().start);
        suspect.end = std::max(suspect.end, heard.back().end);
    }
    return suspect;
}

std::vector<speech::Word> greedyWordsIn(const speech::LogProbs& logProbs, const WordStretch& stretch,
                                        const speech::Vocabulary& vocabulary) {
    std::vector<speech::Word> words =
        decodeGreedily(vocabulary, logProbs.slice(stretch.firstFrame, stretch.frames)).words;
    for (speech::Word& word : words) {
        word.start += static_cast<double>(stretch.firstFrame) * logProbs.secondsPerFrame;
        word.end += static_cast<double>(stretch.firstFrame) * logProbs.secondsPerFrame;
    }
    return words;
}

}  // namespace

LabelDoubt doubtLabel(const speech::LogProbs& logProbs, std::string_view transcript,
                      const speech::Vocabulary& vocabulary) {
    const LabelSequence spelling(transcript, vocabulary);
    const std::optional<std::vector<PathFrame>> path = forcePath(speech::framesOf(logProbs), spelling, {});
    if (!path) {
        const double doubt = kAbsentLetterCost * static_cast<double>(spelling.labels.size());
        return {doubt,
                {{.wordCount = std::ssize(spelling.words),
                  .written = std::string(transcript),
                  .heard = decodeGreedily(vocabulary, logProbs).text,
                  .end = static_cast<double>(logProbs.frames()) * logProbs.secondsPerFrame,
                  .doubt = doubt}}};
    }
    const std::vector<speech::Word> words = wordsAlong(*path, spelling, logProbs.secondsPerFrame).words;
    const std::vector<WordStretch> stretches = stretchesOf(logProbs, spelling, *path);
    LabelDoubt result;
    for (size_t first = 0, last = 0; first < stretches.size(); first = last + 1) {
        WordStretch run{.firstFrame = stretches[first].firstFrame};
        for (last = first; last < stretches.size() && stretches[last].cost > 0; ++last) {
            run.frames += stretches[last].frames;
            run.cost += stretches[last].cost;
        }
        if (last == first) {
            continue;
        }
        train::SuspectWords suspect =
            compareWords(std::span(words).subspan(first, std::min(last, words.size()) - first),
                         static_cast<int64_t>(first), greedyWordsIn(logProbs, run, vocabulary), run.cost);
        // One wrong word makes a wrong transcript, and a long clip is no worse for its many small slips.
        result.score = std::max(result.score, suspect.doubt);
        if (suspect.doubt >= kMinSuspectDoubt) {
            result.suspects.push_back(std::move(suspect));
        }
    }
    std::ranges::stable_sort(result.suspects, std::greater(), &train::SuspectWords::doubt);
    return result;
}

}  // namespace wavtune::eval
