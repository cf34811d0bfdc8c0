#include "core/eval/transcript/clip_cutting.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/format.h"
#include "core/eval/logits/forced_alignment.h"
#include "core/speech/scoring/error_rate.h"
#include "core/speech/text/normalizer.h"

namespace wavtune::eval {
namespace {

constexpr double kStraySpeechCost = 3;
/// A line end with a shorter pause is taken for mere text wrapping.
constexpr double kLinePauseSeconds = 0.2;
/// A longer pause inside a line may hide speech that the script lacks.
constexpr double kLongPauseSeconds = 2;
constexpr double kClipMarginSeconds = 1;
/// How far above the recording's median a clip's CER may lie. A model that barely knows the language errs
/// everywhere, and still aligns well.
constexpr double kCerAllowance = 0.25;

std::vector<speech::Word> timedTokens(const Script& script, const ForcedAlignment& alignment) {
    std::vector<speech::Word> timed;
    auto next = alignment.words.begin();
    for (const Script::Token& token : script.tokens) {
        const std::vector<speech::Word> parts(next, next + std::ssize(speech::splitIntoWords(token.spoken)));
        timed.push_back({token.written, parts.front().start, parts.back().end, meanConfidence(parts)});
        next += std::ssize(parts);
    }
    return timed;
}

std::vector<Utterance> cutAtLineEnds(const Script& script, std::span<const speech::Word> words,
                                     const CutRules& rules) {
    std::vector<Utterance> utterances;
    for (size_t first = 0, end = 1; end <= words.size(); ++end) {
        if (end == words.size() ||
            (script.tokens[end - 1].endsLine && words[end].start - words[end - 1].end >= kLinePauseSeconds)) {
            const std::vector<Utterance> parts = cutAtPauses(words.subspan(first, end - first), rules);
            utterances.insert(utterances.end(), parts.begin(), parts.end());
            first = end;
        }
    }
    return utterances;
}

/// Shrinks the clip's margins to exclude neighbouring speech, and returns the predicted words within it.
std::string keepToOwnSpeech(Utterance& clip, std::span<const speech::Word> heard) {
    const double first = clip.words.front().start;
    const double last = clip.words.back().end;
    Utterance own;
    for (auto word = std::ranges::upper_bound(heard, clip.start, {}, &speech::Word::end);
         word != heard.end() && word->start < clip.end; ++word) {
        if (word->end <= first - kLinePauseSeconds) {
            clip.start = (word->end + first) / 2;
        } else if (word->start >= last + kLinePauseSeconds) {
            clip.end = (last + word->start) / 2;
        } else {
            own.words.push_back(*word);
        }
    }
    return own.text();
}

}  // namespace

Script::Script(std::string_view text, const speech::Vocabulary& vocabulary) {
    const speech::Normalizer normalizer(vocabulary);
    std::string opening;  // punctuation that waits for its line's first word
    for (size_t start = 0; start < text.size();) {
        const std::string_view line = text.substr(start, text.find('\n', start) - start);
        start += line.size() + 1;
        const size_t before = tokens.size();
        for (const std::string& word : speech::splitIntoWords(line)) {
            if (std::string spoken = normalizer.normalize(word); !spoken.empty()) {
                tokens.push_back({std::exchange(opening, {}) + word, std::move(spoken)});
            } else if (tokens.size() > before) {
                tokens.back().written += " " + word;
            } else {
                opening += word + " ";
            }
        }
        opening.clear();
        if (!tokens.empty()) {
            tokens.back().endsLine = true;
        }
    }
}

std::optional<std::vector<CutClip>> cutIntoClips(const Script& script, const HeardRecording& recording,
                                                 const speech::Vocabulary& vocabulary,
                                                 double longestSeconds) {
    std::string spoken;
    for (const Script::Token& token : script.tokens) {
        spoken += (spoken.empty() ? "" : " ") + token.spoken;
    }
    const auto alignment = forceAlign(recording.frames, spoken, vocabulary, {.strayCost = kStraySpeechCost});
    if (!alignment) {
        return std::nullopt;
    }
    const double margin = std::min(kClipMarginSeconds, longestSeconds / 10);
    std::vector<Utterance> utterances =
        cutAtLineEnds(script, timedTokens(script, *alignment),
                      {.pause = kLongPauseSeconds, .seconds = longestSeconds - 2 * margin});
    widenIntoPauses(utterances, margin, 0, recording.seconds);

    std::vector<CutClip> clips;
    auto token = script.tokens.begin();
    for (Utterance& utterance : utterances) {
        CutClip& clip = clips.emplace_back(CutClip{std::move(utterance)});
        clip.heard = keepToOwnSpeech(clip.utterance, recording.words);
        std::string reference;
        for (const speech::Word& word : clip.utterance.words) {
            reference += (reference.empty() ? "" : " ") + (token++)->spoken;
            if (word.end <= word.start) {
                clip.doubt =
                    fmt::format("the model has no letter of {:.40}; spell it as it is said", word.text);
            }
        }
        clip.cer = speech::countCharacterEdits(reference, clip.heard).rate();
    }
    const double highestCer = medianCer(clips) + kCerAllowance;
    for (CutClip& clip : clips) {
        if (clip.doubt.empty() && clip.cer > highestCer) {
            clip.doubt = fmt::format("the model hears other words (CER {})", formatPercent(clip.cer));
        }
    }
    return clips;
}

double medianCer(const std::vector<CutClip>& clips) {
    std::vector<double> rates(clips.size());
    std::ranges::transform(clips, rates.begin(), &CutClip::cer);
    std::ranges::sort(rates);
    return rates.empty() ? 0 : rates[(rates.size() - 1) / 2];
}

}  // namespace wavtune::eval
