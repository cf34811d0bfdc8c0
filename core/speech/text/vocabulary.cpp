#include "core/speech/text/vocabulary.h"

#include <algorithm>
#include <stdexcept>

#include "core/base/unicode.h"

namespace wavtune::speech {

Vocabulary::Vocabulary(std::vector<std::string> tokens, SpecialTokens special, bool lowerCaseText,
                       TextRules rules)
    : tokens_(std::move(tokens)), special_(std::move(special)), rules_(std::move(rules)) {
    for (int64_t id = 0; id < size(); ++id) {
        ids_.emplace(tokens_[id], id);
        spellings_.emplace(toCodePoints(tokens_[id]), id);
    }
    if (!find(special_.blank)) {
        throw std::invalid_argument("a vocabulary needs its blank among its tokens");
    }
    if (special_.unknown == special_.blank) {
        special_.unknown.clear();
    }
    if (special_.delimiter == special_.blank || !find(special_.delimiter)) {
        special_.delimiter = std::string(special_.blank == " " ? "" : " ");
    }
    if (hasPhonemes()) {
        special_.delimiter.clear();
    }
    SpecialTokens::fields(special_, [this](const char* /*key*/, std::string& token) {
        spellings_.erase(toCodePoints(token));
        if (!find(token)) {
            token.clear();
        }
    });
    if (const auto delimiter = find(special_.delimiter)) {
        spellings_[U" "] = *delimiter;
    }
    // Text is composed, which splits some letters, such as Assamese য়, that a vocabulary has as one token.
    for (int64_t id = 0; id < size() && rules_.hasSpelling() && !hasPhonemes(); ++id) {
        if (std::string usual = composed(tokens_[id]); usual != tokens_[id] && !find(usual)) {
            spellings_.emplace(toCodePoints(usual), id);
            uncomposedTokens_.emplace_back(std::move(usual), tokens_[id]);
        }
    }
    for (const auto& [spelling, id] : spellings_) {
        longestSpelling_ = std::max(longestSpelling_, spelling.size());
        if (spelling.size() == 1) {
            letterIds_.resize(spelling[0] + 1, -1);  // They come in rising order.
            letterIds_.back() = static_cast<int32_t>(id);
        }
    }
    letterCase_ = findLetterCase();
    // With any other tokens, upper-casing the text would turn every letter into the unknown token.
    lowerCaseText_ = lowerCaseText && !hasPhonemes() && letterCase() == LetterCase::Upper;
}

std::optional<int64_t> Vocabulary::find(std::string_view token) const {
    const auto found = ids_.find(token);
    return token.empty() || found == ids_.end() ? std::nullopt : std::optional(found->second);
}

bool Vocabulary::isSpecial(std::string_view token) const {
    bool matches = false;
    SpecialTokens::fields(special_, [&](const char* /*key*/, const std::string& special) {
        matches = matches || token == special;
    });
    return matches;
}

LetterCase Vocabulary::findLetterCase() const {
    bool hasLower = false;
    bool hasUpper = false;
    for (const auto& [spelling, id] : spellings_) {
        if (spelling.size() == 1) {
            hasLower = hasLower || upperCased(tokens_[id]) != tokens_[id];
            hasUpper = hasUpper || lowerCased(tokens_[id]) != tokens_[id];
        }
    }
    if (!hasUpper) {
        return LetterCase::Lower;
    }
    return hasLower ? LetterCase::Mixed : LetterCase::Upper;
}

void Vocabulary::tokenize(std::string_view text, auto visit) const {
    const auto idOf = [this](std::u32string_view spelling) -> std::optional<int64_t> {
        if (spelling.size() == 1) {
            const bool known = spelling[0] < letterIds_.size() && letterIds_[spelling[0]] >= 0;
            return known ? std::optional<int64_t>(letterIds_[spelling[0]]) : std::nullopt;
        }
        const auto found = spellings_.find(spelling);
        return found == spellings_.end() ? std::nullopt : std::optional(found->second);
    };
    if (hasPhonemes()) {
        for (const std::string_view label : splitAtWhiteSpace(text)) {
            const std::u32string spelling = toCodePoints(label);
            visit(idOf(spelling), spelling);
        }
        return;
    }
    const std::u32string characters =
        lowerCaseText_ ? toCodePoints(upperCased(text, rules_.language)) : toCodePoints(text);
    for (std::u32string_view rest = characters; !rest.empty();) {
        size_t length = std::min(longestSpelling_, rest.size());
        std::optional<int64_t> id = idOf(rest.substr(0, length));
        while (!id && length > 1) {
            id = idOf(rest.substr(0, --length));
        }
        visit(id, rest.substr(0, length));
        rest.remove_prefix(length);
    }
}

std::vector<int64_t> Vocabulary::encode(std::string_view text) const {
    const std::optional<int64_t> unknown = find(special_.unknown);
    std::vector<int64_t> labels;
    labels.reserve(text.size());
    tokenize(text, [&](std::optional<int64_t> id, std::u32string_view /*spelling*/) {
        if (id || unknown) {
            labels.push_back(id ? *id : *unknown);
        }
    });
    return labels;
}

std::u32string Vocabulary::uncovered(std::string_view text) const {
    std::u32string characters;
    tokenize(text, [&](std::optional<int64_t> id, std::u32string_view spelling) {
        if (!id) {
            characters += spelling;
        }
    });
    return characters;
}

void Vocabulary::collectUncovered(std::string_view text, std::set<std::string>& units) const {
    std::u32string seen;  // so that a corpus's commonest letters cost no lookup each
    tokenize(text, [&](std::optional<int64_t> id, std::u32string_view spelling) {
        if (!id && (hasPhonemes() || seen.find(spelling[0]) == std::u32string::npos)) {
            seen += spelling[0];
            units.insert(toUtf8(spelling));
        }
    });
}

void to_json(Json& json, const Vocabulary& vocabulary) {
    json = vocabulary.special_;
    json["tokens"] = vocabulary.tokens_;
    json["do_lower_case"] = vocabulary.lowerCaseText_;
    json["rules"] = vocabulary.rules_;
}

void from_json(const Json& json, Vocabulary& vocabulary) {
    auto tokens = json.at("tokens").get<std::vector<std::string>>();
    vocabulary = tokens.empty()
                     ? Vocabulary()
                     : Vocabulary(std::move(tokens), json.get<SpecialTokens>(),
                                  json.value("do_lower_case", false), json.value("rules", TextRules()));
}

int64_t framesNeeded(std::span<const int64_t> labels) {
    int64_t frames = std::ssize(labels);
    for (size_t i = 1; i < labels.size(); ++i) {
        frames += labels[i] == labels[i - 1] ? 1 : 0;
    }
    return frames;
}

std::string Vocabulary::inTokenSpelling(std::string text) const {
    for (const auto& [usual, token] : uncomposedTokens_) {
        text = withReplaced(text, usual, token);
    }
    return text;
}

}  // namespace wavtune::speech
