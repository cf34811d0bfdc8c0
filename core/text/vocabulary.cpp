#include "core/text/vocabulary.h"

#include <algorithm>
#include <stdexcept>

#include "core/text/unicode.h"

namespace wavtune {

Vocabulary::Vocabulary(std::vector<std::string> tokens, SpecialTokens special, bool lowerCaseText)
    : tokens_(std::move(tokens)), special_(std::move(special)) {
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
    SpecialTokens::fields(special_, [this](const char* /*key*/, std::string& token) {
        spellings_.erase(toCodePoints(token));
        if (!find(token)) {
            token.clear();
        }
    });
    if (const auto delimiter = find(special_.delimiter)) {
        spellings_[U" "] = *delimiter;
    }
    for (const auto& [spelling, id] : spellings_) {
        longestSpelling_ = std::max(longestSpelling_, spelling.size());
    }
    // With any other tokens, upper-casing the text would turn every letter into the unknown token.
    lowerCaseText_ = lowerCaseText && letterCase() == LetterCase::Upper;
}

std::optional<int64_t> Vocabulary::find(std::string_view token) const {
    const auto found = ids_.find(token);
    return token.empty() || found == ids_.end() ? std::nullopt : std::optional(found->second);
}

LetterCase Vocabulary::letterCase() const {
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
    const std::u32string characters = lowerCaseText_ ? toCodePoints(upperCased(text)) : toCodePoints(text);
    for (std::u32string_view rest = characters; !rest.empty();) {
        size_t length = std::min(longestSpelling_, rest.size());
        auto found = spellings_.find(rest.substr(0, length));
        while (found == spellings_.end() && length > 1) {
            found = spellings_.find(rest.substr(0, --length));
        }
        visit(found == spellings_.end() ? std::nullopt : std::optional(found->second), rest.front());
        rest.remove_prefix(length);
    }
}

std::vector<int64_t> Vocabulary::encode(std::string_view text) const {
    const std::optional<int64_t> unknown = find(special_.unknown);
    std::vector<int64_t> labels;
    tokenize(text, [&](std::optional<int64_t> id, char32_t /*character*/) {
        if (id || unknown) {
            labels.push_back(id ? *id : *unknown);
        }
    });
    return labels;
}

std::u32string Vocabulary::uncovered(std::string_view text) const {
    std::u32string characters;
    tokenize(text, [&](std::optional<int64_t> id, char32_t character) {
        if (!id) {
            characters += character;
        }
    });
    return characters;
}

void to_json(Json& json, const Vocabulary& vocabulary) {
    json = vocabulary.special_;
    json["tokens"] = vocabulary.tokens_;
    json["do_lower_case"] = vocabulary.lowerCaseText_;
}

void from_json(const Json& json, Vocabulary& vocabulary) {
    auto tokens = json.at("tokens").get<std::vector<std::string>>();
    vocabulary = tokens.empty() ? Vocabulary()
                                : Vocabulary(std::move(tokens), json.get<SpecialTokens>(),
                                             json.value("do_lower_case", false));
}

int64_t framesNeeded(std::span<const int64_t> labels) {
    int64_t frames = std::ssize(labels);
    for (size_t i = 1; i < labels.size(); ++i) {
        frames += labels[i] == labels[i - 1] ? 1 : 0;
    }
    return frames;
}

}  // namespace wavtune
