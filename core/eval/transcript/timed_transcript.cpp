#include "core/eval/transcript/timed_transcript.h"

#include <algorithm>

#include "core/base/unicode.h"
#include "core/speech/scoring/error_rate.h"

namespace wavtune::eval {
namespace {

constexpr std::array<std::string_view, 3> kAuthorNames = {"model", "checked", "person"};

double lettersIn(std::span<const speech::Word> words) {
    double count = -1;
    for (const speech::Word& word : words) {
        count += static_cast<double>(toCodePoints(word.text).size()) + 1;
    }
    return count;
}

/// The seconds to add to the pause after `word`, so that cuts prefer punctuation.
double punctuationBonus(const std::string& word) {
    const std::u32string letters = toCodePoints(word);
    const size_t last = letters.find_last_not_of(U"\"'’”»)]");
    const auto endsIn = [&](std::u32string_view marks) {
        return last != std::u32string::npos && marks.find(letters[last]) != std::u32string_view::npos;
    };
    if (endsIn(U".!?…。！？؟।")) {
        return 0.4;
    }
    return endsIn(U",;:—、，،") ? 0.1 : 0;
}

void cutToSize(std::span<const speech::Word> words, const CutRules& rules,
               std::vector<Utterance>& utterances) {
    if (words.size() == 1 ||
        (words.back().end - words.front().start <= rules.seconds && lettersIn(words) <= rules.letters)) {
        utterances.push_back({words.front().start, words.back().end, {words.begin(), words.end()}});
        return;
    }
    constexpr double kMinPause = 0.05;
    size_t best = 1;
    double highestMerit = 0;
    for (size_t next = 1; next < words.size(); ++next) {
        const double pause = words[next].start - words[next - 1].end + punctuationBonus(words[next - 1].text);
        const double balance = std::sqrt(static_cast<double>(next * (words.size() - next)));
        if (const double merit = std::max(pause, kMinPause) * balance; merit > highestMerit) {
            highestMerit = merit;
            best = next;
        }
    }
    cutToSize(words.first(best), rules, utterances);
    cutToSize(words.subspan(best), rules, utterances);
}

/// Shares the time among the words by their lengths.
void spreadWords(std::span<speech::Word> words, double from, double to) {
    const double perLetter = (to - from) / (lettersIn(words) + 1);
    for (speech::Word& word : words) {
        word.start = from;
        from = word.end = std::min(to, from + perLetter * (lettersIn({&word, 1}) + 1));
    }
}

/// Returns the edits of a longest common subsequence, so that the most words keep their times. A minimal edit
/// distance may keep fewer.
std::vector<Edit> commonSubsequenceEdits(const std::vector<std::string>& from,
                                         const std::vector<std::string>& to) {
    // kept[i][j] is the length of the longest common subsequence of from[i...] and to[j...].
    std::vector kept(from.size() + 1, std::vector<int>(to.size() + 1));
    for (size_t i = from.size(); i-- > 0;) {
        for (size_t j = to.size(); j-- > 0;) {
            kept[i][j] = from[i] == to[j] ? kept[i + 1][j + 1] + 1 : std::max(kept[i + 1][j], kept[i][j + 1]);
        }
    }
    std::vector<Edit> edits;
    for (size_t i = 0, j = 0; i < from.size() || j < to.size();) {
        const bool hasBoth = i < from.size() && j < to.size();
        const bool deletes = hasBoth ? kept[i + 1][j] >= kept[i][j + 1] : i < from.size();
        edits.push_back(hasBoth && from[i] == to[j] ? Edit::Match
                        : deletes                   ? Edit::Deletion
                                                    : Edit::Insertion);
        i += edits.back() == Edit::Insertion ? 0 : 1;
        j += edits.back() == Edit::Deletion ? 0 : 1;
    }
    return edits;
}

/// Gives times to the inserted `words[first, end)`. If the pause is too short, they share their neighbours'
/// time.
void fitNewWords(Utterance& utterance, size_t first, size_t end) {
    constexpr double kShortestWordSeconds = 0.08;
    std::vector<speech::Word>& words = utterance.words;
    double from = first > 0 ? words[first - 1].end : utterance.start;
    double to = end < words.size() ? words[end].start : utterance.end;
    if (to - from < kShortestWordSeconds * static_cast<double>(end - first)) {
        from = first > 0 ? words[--first].start : from;
        to = end < words.size() ? words[end++].end : to;
    }
    spreadWords(std::span(words).subspan(first, end - first), from, to);
}

}  // namespace

void to_json(Json& json, Author author) {
    json = kAuthorNames.at(static_cast<size_t>(author));
}

void from_json(const Json& json, Author& author) {
    const auto* name = std::ranges::find(kAuthorNames, json.get<std::string>());
    author = name == kAuthorNames.end() ? Author::Model : static_cast<Author>(name - kAuthorNames.begin());
}

std::string Utterance::text() const {
    std::string joined;
    for (const speech::Word& word : words) {
        joined += (joined.empty() ? "" : " ") + word.text;
    }
    return joined;
}

std::vector<Utterance> cutAtPauses(std::span<const speech::Word> words, const CutRules& rules) {
    std::vector<Utterance> utterances;
    for (size_t first = 0, end = 1; end <= words.size(); ++end) {
        if (end == words.size() || words[end].start - words[end - 1].end >= rules.pause) {
            cutToSize(words.subspan(first, end - first), rules, utterances);
            first = end;
        }
    }
    return utterances;
}

void widenIntoPauses(std::span<Utterance> utterances, double margin, double from, double to) {
    for (size_t index = 0; index < utterances.size(); ++index) {
        Utterance& utterance = utterances[index];
        const bool isLast = index + 1 == utterances.size();
        const double border = isLast ? to : (utterance.end + utterances[index + 1].start) / 2;
        utterance.start = std::max(utterance.start - margin, from);
        utterance.end = std::min(utterance.end + margin, border);
        from = border;
    }
}

TimedTranscript withoutEmptyLines(TimedTranscript transcript) {
    std::erase_if(transcript.utterances, [](const Utterance& utterance) { return utterance.words.empty(); });
    return transcript;
}

Utterance reworded(const Utterance& utterance, std::string_view text) {
    const std::vector<std::string> typed = speech::splitIntoWords(text);
    std::vector<std::string> original(utterance.words.size());
    std::ranges::transform(utterance.words, original.begin(), &speech::Word::text);
    // A change of case alone must not hide which words are the same.
    const auto folded = [](std::vector<std::string> words) {
        for (std::string& word : words) {
            word = lowerCased(word);
        }
        return words;
    };
    std::vector<Edit> edits = commonSubsequenceEdits(folded(original), folded(typed));
    edits.push_back(Edit::Match);  // Ends the last run of changes.

    Utterance result{utterance.start, utterance.end, {}, utterance.speaker, utterance.author};
    std::vector<std::pair<size_t, size_t>> untimed;
    size_t old = 0;
    size_t oldFirst = 0;
    size_t newFirst = 0;
    for (const Edit edit : edits) {
        if (edit != Edit::Match) {
            old += edit == Edit::Insertion ? 0 : 1;
            if (edit != Edit::Deletion) {
                result.words.push_back({.text = typed[result.words.size()], .confidence = 1});
            }
            continue;
        }
        const std::span<speech::Word> changed = std::span(result.words).subspan(newFirst);
        if (changed.size() == old - oldFirst) {
            for (size_t index = 0; index < changed.size(); ++index) {
                changed[index].start = utterance.words[oldFirst + index].start;
                changed[index].end = utterance.words[oldFirst + index].end;
            }
        } else if (old == oldFirst) {
            untimed.emplace_back(newFirst, result.words.size());
        } else if (!changed.empty()) {
            spreadWords(changed, utterance.words[oldFirst].start, utterance.words[old - 1].end);
        }
        if (old < original.size()) {
            speech::Word kept = utterance.words[old++];
            kept.text = typed[result.words.size()];
            result.words.push_back(std::move(kept));
        }
        oldFirst = old;
        newFirst = result.words.size();
    }
    for (const auto& [first, end] : untimed) {
        fitNewWords(result, first, end);
    }
    return result;
}

double meanConfidence(std::span<const speech::Word> words) {
    double mean = 0;
    for (const speech::Word& word : words) {
        mean += word.confidence / static_cast<double>(words.size());
    }
    return mean;
}

}  // namespace wavtune::eval
