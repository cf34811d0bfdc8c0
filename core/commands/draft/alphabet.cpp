#include "core/commands/draft/alphabet.h"

#include <algorithm>

#include "core/base/unicode.h"
#include "core/speech/text/marks.h"

namespace wavtune::commands {

namespace {

constexpr int64_t kRareCount = 10;
constexpr int64_t kRareAgainstMean = 10;

AlphabetEntry entryOf(char32_t character, int64_t count, AlphabetEntry::Use use) {
    return {toUtf8(character), count,
            speech::isPunctuation(character) ? AlphabetEntry::Kind::Mark : AlphabetEntry::Kind::Letter, use};
}

/// Takes the character out of each entry, in either case and, for an apostrophe, in any spelling.
void eraseCharacter(std::vector<std::string>& entries, const std::string& character) {
    const bool isApostrophe = speech::isApostrophe(toCodePoints(character).front());
    for (std::string& entry : entries) {
        std::u32string characters = toCodePoints(composed(entry));
        const auto erased = std::erase_if(characters, [&](char32_t each) {
            return lowerCased(toUtf8(each)) == lowerCased(character) ||
                   (isApostrophe && speech::isApostrophe(each));
        });
        if (erased > 0) {  // Trimmed, since an entry of only spaces would delete every space.
            entry = std::string(trimmed(toUtf8(characters)));
        }
    }
}

}  // namespace

std::vector<AlphabetEntry> alphabetOf(const std::vector<data::Clip>& clips,
                                      const data::Labelling& labelling) {
    using enum AlphabetEntry::Use;
    std::map<char32_t, int64_t> counts;
    int64_t total = 0;
    for (const data::Clip& clip : clips) {
        for (const char32_t character : toCodePoints(clip.text)) {
            ++counts[character];
            ++total;
        }
    }
    counts.erase(U' ');
    std::vector<AlphabetEntry> alphabet;
    for (const auto& [character, count] : counts) {
        alphabet.push_back(entryOf(character, count, Trained));
        alphabet.back().isRare = count < kRareCount && count * kRareAgainstMean * std::ssize(counts) < total;
    }
    for (const auto& [character, count] : labelling.changes.ignored) {
        alphabet.push_back(entryOf(character, count, Ignored));
    }
    for (const auto& [character, count] : labelling.changes.removed) {
        alphabet.push_back(entryOf(character, count, Removed));
    }
    const speech::Normalizer normalizer(labelling.vocabulary);
    for (const auto& [tag, count] : labelling.changes.tags) {
        alphabet.push_back(
            {tag, count, AlphabetEntry::Kind::Tag, normalizer.keepsTag(tag) ? Trained : Removed});
    }
    std::ranges::stable_sort(alphabet, {}, [](const AlphabetEntry& entry) {
        return std::pair(entry.use == Removed, entry.count);
    });
    return alphabet;
}

Json changesThatToggle(const AlphabetEntry& entry, const config::Options& options,
                       const speech::TextRules& saved) {
    Json changes = Json::object();
    const auto change = [&](const char* option, const std::vector<std::string>& modelsOwn, bool adds) {
        const std::vector<std::string> before =
            options.list(option).empty() ? modelsOwn : options.list(option);
        std::vector<std::string> entries = before;
        if (adds) {
            entries.push_back(entry.text);
        } else if (entry.kind == AlphabetEntry::Kind::Tag) {
            std::erase_if(entries, [&](const std::string& token) {
                return token == "*" || lowerCased(token) == entry.text;
            });
        } else {
            eraseCharacter(entries, entry.text);
        }
        std::erase(entries, "");
        if (entries.empty() && !modelsOwn.empty()) {
            entries.emplace_back();  // An empty list would restore the model's own.
        }
        if (entries != before) {
            changes[option] = entries;
        }
    };
    const bool isTrained = entry.use == AlphabetEntry::Use::Trained;
    if (entry.kind == AlphabetEntry::Kind::Tag) {
        change("words_to_keep", saved.wordsToKeep, !isTrained);
    } else if (entry.kind == AlphabetEntry::Kind::Letter || entry.use == AlphabetEntry::Use::Ignored) {
        change("chars_to_ignore", saved.charsToIgnore, isTrained);
    } else {
        change("letters", saved.letters, !isTrained);
        change("punctuation", saved.punctuation, isTrained);
    }
    return changes;
}

}  // namespace wavtune::commands
