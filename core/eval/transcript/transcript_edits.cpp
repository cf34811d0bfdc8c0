#include "core/eval/transcript/transcript_edits.h"

#include <algorithm>

#include "core/base/unicode.h"
#include "core/speech/text/normalizer.h"

namespace wavtune::eval {
namespace {

constexpr double kShortestUtteranceSeconds = 0.1;
/// Times are exported in milliseconds.
constexpr double kTouchSeconds = 1e-3;

Utterance withTimes(Utterance utterance, double start, double end) {
    utterance.start = start;
    utterance.end = end;
    for (speech::Word& word : utterance.words) {
        word.start = std::clamp(word.start, start, end);
        word.end = std::clamp(word.end, start, end);
    }
    return utterance;
}

}  // namespace

TranscriptEdit applyEdit(const TranscriptEdit& edit, std::vector<Utterance>& utterances) {
    const auto first = std::ranges::upper_bound(utterances, edit.start + kTouchSeconds, {}, &Utterance::end);
    const auto last =
        std::ranges::lower_bound(first, utterances.end(), edit.end - kTouchSeconds, {}, &Utterance::start);
    TranscriptEdit undo{edit.start, edit.end, {first, last}};
    if (first != last) {
        undo.start = std::min(undo.start, first->start);
        undo.end = std::max(undo.end, std::prev(last)->end);
    }
    utterances.insert(utterances.erase(first, last), edit.utterances.begin(), edit.utterances.end());
    return undo;
}

Utterance realigned(const Utterance& utterance, std::string_view text, const SparseFrames& frames,
                    const speech::Vocabulary& vocabulary) {
    Utterance result = reworded(utterance, text);
    if (frames.size() == 0) {
        return result;
    }
    const speech::Normalizer normalizer(vocabulary);
    std::string spoken;
    std::vector<size_t> parts;  // "well-known" is spoken as two words, and a dash as none.
    for (const speech::Word& word : result.words) {
        const std::string own = normalizer.normalize(word.text);
        parts.push_back(splitAtWhiteSpace(own).size());
        spoken += own + ' ';
    }
    const auto aligned = frames.align(utterance.start, utterance.end, onOneLine(spoken), vocabulary);
    double reached = utterance.start;
    for (size_t index = 0, next = 0; aligned && index < parts.size(); next += parts[index++]) {
        speech::Word& word = result.words[index];
        word.start = parts[index] == 0 ? reached : aligned->at(next).start;
        reached = word.end = parts[index] == 0 ? reached : aligned->at(next + parts[index] - 1).end;
    }
    return withTimes(std::move(result), utterance.start, utterance.end);
}

std::optional<TranscriptEdit> splitAt(const Utterance& utterance, double seconds) {
    if (std::min(seconds - utterance.start, utterance.end - seconds) < kShortestUtteranceSeconds) {
        return std::nullopt;
    }
    Utterance first = utterance;
    Utterance second = utterance;
    const auto isEarly = [seconds](const speech::Word& word) { return word.start + word.end < 2 * seconds; };
    std::erase_if(first.words, std::not_fn(isEarly));
    std::erase_if(second.words, isEarly);
    return TranscriptEdit{utterance.start,
                          utterance.end,
                          {withTimes(first, first.start, seconds), withTimes(second, seconds, second.end)}};
}

std::optional<TranscriptEdit> lineInPauseAt(const TimedTranscript& transcript, double seconds) {
    constexpr double kReachSeconds = 2;
    const std::vector<Utterance>& all = transcript.utterances;
    const auto next = std::ranges::upper_bound(all, seconds, {}, &Utterance::end);
    const double start = std::max(seconds - kReachSeconds, next == all.begin() ? 0 : std::prev(next)->end);
    const double end =
        std::min(seconds + kReachSeconds, next == all.end() ? transcript.duration : next->start);
    if (seconds > end || end - start < kShortestUtteranceSeconds) {
        return std::nullopt;
    }
    return editTo({.start = start, .end = end, .author = Author::Model});
}

TranscriptEdit joined(const Utterance& first, const Utterance& second) {
    Utterance both = first;
    both.end = second.end;
    both.words.insert(both.words.end(), second.words.begin(), second.words.end());
    both.speaker = first.speaker.empty() ? second.speaker : first.speaker;
    both.author =
        first.isChecked() && second.isChecked() ? std::max(first.author, second.author) : Author::Model;
    return editTo(both);
}

TranscriptEdit withBoundaryAt(const TimedTranscript& transcript, size_t index, bool isStart, double seconds) {
    const std::vector<Utterance>& all = transcript.utterances;
    const Utterance& own = all.at(index);
    const size_t beside = isStart ? index - 1 : index + 1;
    const Utterance* other = beside < all.size() ? &all[beside] : nullptr;
    const bool touches =
        other != nullptr && (isStart ? own.start - other->end : other->start - own.end) < kTouchSeconds;
    if (touches) {
        const Utterance& first = isStart ? *other : own;
        const Utterance& second = isStart ? own : *other;
        const double margin = std::min(kShortestUtteranceSeconds, (second.end - first.start) / 2);
        seconds = std::min(std::max(seconds, first.start + margin), second.end - margin);
        return {first.start,
                second.end,
                {withTimes(first, first.start, seconds), withTimes(second, seconds, second.end)}};
    }
    const double margin = std::min(kShortestUtteranceSeconds, own.end - own.start);
    const Utterance moved =
        isStart
            ? withTimes(own, std::min(std::max(seconds, other != nullptr ? other->end : 0), own.end - margin),
                        own.end)
            : withTimes(own, own.start,
                        std::max(std::min(seconds, other != nullptr ? other->start : transcript.duration),
                                 own.start + margin));
    return {std::min(own.start, moved.start), std::max(own.end, moved.end), {moved}};
}

}  // namespace wavtune::eval
