#include "core/data/annotation/tier_choice.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <set>
#include <tuple>

#include <fnmatch.h>

#include "core/base/unicode.h"

namespace wavtune::data {
namespace {

using TierWords = std::set<std::string_view>;
using TimeSpans = std::vector<std::pair<double, double>>;

constexpr double kShortestPauseSeconds = 0.2;
constexpr double kLongestPhraseSeconds = 20;

// Besides plain English, the markers of Toolbox, FLEx, MAUS and the Montreal Forced Aligner.
const TierWords kTranscriptWords = {"transcript", "transcription", "text",     "tx",          "txt",
                                    "utterance",  "utterances",    "sentence", "sentences",   "speech",
                                    "ort",        "orth",          "ortho",    "orthography", "phrase",
                                    "phrases",    "subtitles",     "segment",  "segments"};
const TierWords kSingleWordWords = {"word", "words"};
const TierWords kSubwordWords = {"phone",    "phones",    "phoneme", "phonemes", "mau", "kan",
                                 "syllable", "syllables", "morph",   "mb",       "ipa"};
const TierWords kCommentaryWords = {
    "translation", "translations", "ft",    "gloss",  "gls",   "ge",      "ps",        "pos",     "ref",
    "segnum",      "id",           "note",  "notes",  "nt",    "comment", "comments",  "gesture", "gestures",
    "noise",       "title",        "event", "events", "topic", "gaze",    "background"};

bool isWordOfName(unsigned char byte) {
    return byte >= 0x80 || std::isalnum(byte) != 0;
}

/// `name` with the words for which `drops` holds taken out, and without marks at its ends.
template <class Drops>
std::string withoutWords(std::string_view name, const Drops& drops) {
    std::string rest;
    for (auto place = name.begin(); place != name.end();) {
        const auto end = std::find_if_not(place, name.end(), isWordOfName);
        const auto next = std::find_if(end, name.end(), isWordOfName);
        if (place != end && !drops(lowerCased(std::string_view(place, end)))) {
            rest.append(place, next);
        }
        place = next;
    }
    rest.erase(std::find_if(rest.rbegin(), rest.rend(), isWordOfName).base(), rest.end());
    return rest;
}

bool mentions(std::string_view name, const TierWords& words) {
    return !withoutWords(name, [&words](const std::string& word) { return !words.contains(word); }).empty();
}

/// Sorted, and without overlaps.
TimeSpans mergedSpans(TimeSpans spans) {
    std::ranges::sort(spans);
    TimeSpans merged;
    for (const auto& span : spans) {
        if (!merged.empty() && span.first <= merged.back().second) {
            merged.back().second = std::max(merged.back().second, span.second);
        } else {
            merged.push_back(span);
        }
    }
    return merged;
}

double secondsOfSpans(const TimeSpans& spans) {
    return std::accumulate(spans.begin(), spans.end(), 0.0,
                           [](double sum, const auto& span) { return sum + span.second - span.first; });
}

TimeSpans spansOfSpeech(const Tier& tier) {
    TimeSpans spans;
    for (const Interval& interval : utterancesOf(tier)) {
        if (interval.end > interval.start) {
            spans.emplace_back(interval.start, interval.end);
        }
    }
    return mergedSpans(std::move(spans));
}

/// Nearly all its texts are single, short words, and most follow another at once.
bool holdsPieces(const std::vector<Interval>& spoken) {
    size_t pieces = 0;
    size_t touching = 0;
    for (size_t i = 0; i < spoken.size(); ++i) {
        pieces +=
            spoken[i].text.find(' ') == std::string::npos && spoken[i].end - spoken[i].start < 1.5 ? 1 : 0;
        touching += i > 0 && spoken[i].start - spoken[i - 1].end < kShortestPauseSeconds ? 1 : 0;
    }
    return pieces * 10 >= spoken.size() * 9 && touching > 0 && touching * 2 + 1 >= spoken.size();
}

/// Lower is likelier; among equals, the file's order decides.
auto rankAsTranscript(const Tier& tier) {
    const bool isCommentary =
        tier.hasClosedSet || mentions(tier.name, kCommentaryWords) ||
        (mentions(tier.type, kCommentaryWords) && !mentions(tier.name, kTranscriptWords));
    return std::tuple(isCommentary, mentions(tier.name, kSubwordWords), mentions(tier.name, kSingleWordWords),
                      !mentions(tier.name, kTranscriptWords), tier.hasParent,
                      utterancesOf(tier).size() <
                          static_cast<size_t>(std::ranges::count_if(
                              tier.intervals, [](const Interval& each) { return !each.text.empty(); })));
}

/// As in `A`, `Speaker 2` and `tx@Ama`.
bool isNamedAfterSpeaker(const Tier& tier) {
    static const TierWords kRoles = {"speaker", "spk", "spkr", "participant", "interviewer", "interviewee"};
    std::string name = speakerOfTier(tier);
    std::erase_if(name, [](unsigned char byte) { return std::isdigit(byte) != 0; });
    return name.size() <= 1 ? !speakerOfTier(tier).empty()
                            : mentions(name, kRoles) || tier.name.find('@') != std::string::npos;
}

/// Whether most utterances of `tier` hang on some of `others`, as a translation or a second cut does: they
/// have about the same times, a boundary in common, or the same words. `others` are sorted by their starts.
bool followsOthers(const Tier& tier, const std::vector<Interval>& others) {
    constexpr double kSameTimeSeconds = 0.02;
    constexpr int64_t kNeighbours = 8;
    const auto follows = [&](const Interval& own) {
        const auto later = std::ranges::lower_bound(others, own.end, {}, &Interval::start);
        return std::any_of(
            later - std::min(kNeighbours, later - others.begin()), later, [&](const Interval& other) {
                const double common = std::min(own.end, other.end) - std::max(own.start, other.start);
                const double either = std::max(own.end, other.end) - std::min(own.start, other.start);
                return common > 0 &&
                       (common > 0.8 * either || std::abs(own.start - other.start) < kSameTimeSeconds ||
                        std::abs(own.end - other.end) < kSameTimeSeconds ||
                        lowerCased(' ' + other.text).find(lowerCased(' ' + own.text)) != std::string::npos);
            });
    };
    const std::vector<Interval> utterances = utterancesOf(tier);
    return 2 * std::ranges::count_if(utterances, follows) >= std::ssize(utterances);
}

std::vector<size_t> transcriptTiers(const std::vector<Tier>& tiers) {
    std::vector<std::pair<decltype(rankAsTranscript(Tier())), size_t>> ranked;
    for (size_t i = 0; i < tiers.size(); ++i) {
        if (hasText(tiers[i])) {
            ranked.emplace_back(rankAsTranscript(tiers[i]), i);
        }
    }
    std::ranges::sort(ranked);
    std::vector<size_t> chosen;
    std::set<std::string> participants;
    std::set<std::string> voices;
    std::vector<Interval> heard;
    TimeSpans covered;
    for (const auto& [rank, index] : ranked) {
        if (std::get<0>(rank) && !chosen.empty()) {
            break;
        }
        const Tier& tier = tiers[index];
        TimeSpans spans = spansOfSpeech(tier);
        const double own = secondsOfSpans(spans);
        const double before = secondsOfSpans(covered);
        spans.insert(spans.end(), covered.begin(), covered.end());
        spans = mergedSpans(std::move(spans));
        // Speakers take turns, while a translation or another cut has the same times.
        const bool takesTurns = own + before - secondsOfSpans(spans) <= std::min(own, before) / 2;
        const bool isNewVoice = !tier.hasParent && !tier.speaker.empty() &&
                                !participants.contains(tier.speaker) && !participants.contains("");
        // Another speaker may also talk over the first, on a tier of the same kind.
        const bool talksOver = !takesTurns && !tier.hasParent && rank == ranked.front().first &&
                               !voices.contains(speakerOfTier(tier)) &&
                               (isNamedAfterSpeaker(tier) || !followsOthers(tier, heard));
        if (takesTurns || isNewVoice || talksOver) {
            chosen.push_back(index);
            voices.insert(speakerOfTier(tier));
            std::ranges::move(utterancesOf(tier), std::back_inserter(heard));
            std::ranges::sort(heard, {}, &Interval::start);
            participants.insert(tier.speaker);
            covered = std::move(spans);
        }
    }
    std::ranges::sort(chosen);
    return chosen;
}

bool isNamedIn(const std::string& name, const std::string& wanted) {
    return name == wanted || std::ranges::any_of(cutAt(wanted, ','), [&name](std::string_view part) {
               const std::string pattern(trimmed(part));
               return !pattern.empty() &&
                      (pattern == name || fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0);
           });
}

}  // namespace

bool hasText(const Tier& tier) {
    return std::ranges::any_of(tier.intervals,
                               [](const Interval& interval) { return !interval.text.empty(); });
}

std::vector<size_t> chooseTiers(const std::vector<Tier>& tiers, const std::string& wanted) {
    if (wanted.empty()) {
        return transcriptTiers(tiers);
    }
    std::vector<size_t> chosen;
    for (size_t i = 0; i < tiers.size(); ++i) {
        if (isNamedIn(lowerCased(composed(tiers[i].name)), lowerCased(composed(wanted)))) {
            chosen.push_back(i);
        }
    }
    return chosen;
}

std::string speakerOfTier(const Tier& tier) {
    if (!tier.speaker.empty()) {
        return tier.speaker;
    }
    return withoutWords(tier.name, [](const std::string& word) {
        return kTranscriptWords.contains(word) || kSingleWordWords.contains(word) ||
               kSubwordWords.contains(word) || word == "default";
    });
}

std::vector<Interval> utterancesOf(const Tier& tier) {
    static const TierWords kPauses = {"sil", "sp", "SIL", "<sil>", "<eps>", "<p:>", "pau", "h#", "#", "_"};
    std::vector<Interval> spoken;
    std::ranges::copy_if(tier.intervals, std::back_inserter(spoken),
                         [](const Interval& interval) { return !interval.text.empty(); });
    if (!holdsPieces(spoken)) {
        return spoken;
    }
    std::vector<Interval> phrases;
    for (Interval& piece : spoken) {
        if (kPauses.contains(piece.text)) {
            continue;
        }
        Interval* last = phrases.empty() ? nullptr : &phrases.back();
        if (last != nullptr && piece.end > last->end && piece.start - last->end < kShortestPauseSeconds &&
            piece.end - last->start <= kLongestPhraseSeconds && piece.speaker == last->speaker) {
            last->end = piece.end;
            last->text.append(" ").append(piece.text);
        } else {
            phrases.push_back(std::move(piece));
        }
    }
    return phrases;
}

}  // namespace wavtune::data
