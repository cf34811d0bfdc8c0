#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/json.h"
#include "core/speech/text/text_rules.h"

namespace wavtune::speech {

inline constexpr int64_t kMaxClasses = 1'000'000;

enum class LetterCase { Lower, Upper, Mixed };

/// The tokens that stand for no text, by the names that HF gives them. Empty where there is none.
struct SpecialTokens {
    std::string blank;
    std::string unknown;
    std::string delimiter;
    std::string begin;
    std::string end;

    static void fields(auto& self, auto visit) {
        visit("pad_token", self.blank);
        visit("unk_token", self.unknown);
        visit("word_delimiter_token", self.delimiter);
        visit("bos_token", self.begin);
        visit("eos_token", self.end);
    }
};

/// The classes of a CTC head, as HF's Wav2Vec2CTCTokenizer stores them.
class Vocabulary {
public:
    Vocabulary() = default;

    /// `tokens` are in the order of their ids, and include the blank. Special tokens that are not among them
    /// are dropped. `lowerCaseText` is HF's do_lower_case: upper-case tokens stand for lower-case text.
    Vocabulary(std::vector<std::string> tokens, SpecialTokens special, bool lowerCaseText = false,
               TextRules rules = {});

    /// Reads a model folder's tokenizer files; empty if it has none, as with pre-training checkpoints. With
    /// `headRows`, the result has exactly that many classes. `language` picks one of several vocabularies.
    static std::optional<Vocabulary> load(const fs::path& modelFolder, std::optional<int64_t> headRows,
                                          const std::string& language = {});

    /// Writes the files that HF's tokenizer loads.
    void save(const fs::path& modelFolder) const;

    int64_t size() const { return std::ssize(tokens_); }
    int64_t blank() const { return ids_.at(special_.blank); }
    const std::string& token(int64_t id) const { return tokens_.at(id); }
    const std::vector<std::string>& tokens() const { return tokens_; }
    const SpecialTokens& special() const { return special_; }
    std::optional<int64_t> find(std::string_view token) const;
    bool isSpecial(std::string_view token) const;

    const TextRules& rules() const { return rules_; }
    /// With phonemes, each token is a word of the text, and there is no delimiter.
    bool hasPhonemes() const { return rules_.phonemes; }

    /// The case of the tokens that are letters; Lower if their script has no case.
    LetterCase letterCase() const { return letterCase_; }
    bool lowerCaseText() const { return lowerCaseText_; }
    /// Spells composed text with the tokens' own code points.
    std::string inTokenSpelling(std::string text) const;

    /// Returns the token ids of a normalised transcript. A character that has no class becomes the unknown
    /// token, or is left out if there is none. Text never encodes to the blank: "<pad>" is five characters.
    std::vector<int64_t> encode(std::string_view text) const;

    /// The characters of a normalised transcript that have no class, in the tokens' case.
    std::u32string uncovered(std::string_view text) const;

    /// Adds those characters to `units`; or, with phonemes, the labels that have no class.
    void collectUncovered(std::string_view text, std::set<std::string>& units) const;

    friend void to_json(Json& json, const Vocabulary& vocabulary);
    friend void from_json(const Json& json, Vocabulary& vocabulary);

private:
    /// Calls `visit(id, spelling)` for each token of `text`, longest first; `id` is empty where none fits.
    void tokenize(std::string_view text, auto visit) const;
    LetterCase findLetterCase() const;

    std::vector<std::string> tokens_;
    SpecialTokens special_;
    LetterCase letterCase_ = LetterCase::Lower;
    bool lowerCaseText_ = false;
    TextRules rules_;
    std::map<std::string, int64_t, std::less<>> ids_;
    std::map<std::u32string, int64_t, std::less<>> spellings_;  ///< what text can match
    std::vector<int32_t> letterIds_;                            ///< the same by code point, or -1, for speed
    size_t longestSpelling_ = 1;
    std::vector<std::pair<std::string, std::string>> uncomposedTokens_;  ///< composed, and as they are
};

/// The fewest frames that CTC can align `labels` to: a repeated label needs a blank between.
int64_t framesNeeded(std::span<const int64_t> labels);

}  // namespace wavtune::speech
