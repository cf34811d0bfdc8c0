#include "core/base/lenient_json.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "core/base/error.h"
#include "core/base/text_file.h"

namespace wavtune {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kJsonQuotePairs = {
    {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"”", "”"}, {"„", "“"}, {"‘", "’"}}};

bool startsJsonEscape(std::string_view text) {
    const auto isHex = [](unsigned char digit) { return std::isxdigit(digit) != 0; };
    return text.size() >= 2 &&
           (std::string_view("\"'\\/bfnrt").find(text[1]) != std::string_view::npos ||
            (text[1] == 'u' && text.size() >= 6 && std::ranges::all_of(text.substr(2, 4), isHex)));
}

/// One backslash that JSON does not know shows that none is an escape, as in "C:\data\train.csv".
bool hasLiteralBackslashes(std::string_view content) {
    for (size_t at = content.find('\\'); at != std::string_view::npos; at = content.find('\\', at + 2)) {
        if (!startsJsonEscape(content.substr(at))) {
            return true;
        }
    }
    return false;
}

/// Copies the text token by token, and keeps every line break, so that an error names the user's line.
class StrictJsonWriter {
public:
    explicit StrictJsonWriter(std::string_view text) : rest_(text) {}

    std::string finish() {
        while (!rest_.empty()) {
            if (!skipComment() && !copyString() && !copyWord()) {
                copyMark();
            }
        }
        if (lastComma_ && depth_ == 0) {
            strict_[*lastComma_] = ' ';
        }
        return std::move(strict_);
    }

private:
    std::string_view take(size_t count) {
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    bool skipComment() {
        if (rest_.starts_with("//") || rest_.starts_with('#') || rest_.starts_with("```")) {
            take(rest_.find('\n'));
        } else if (rest_.starts_with("/*")) {
            strict_.append(std::ranges::count(take(rest_.find("*/", 2)), '\n'), '\n');
            take(2);
        } else if (rest_.starts_with("\u00A0") || rest_.starts_with("\uFEFF")) {
            take(rest_.starts_with("\u00A0") ? 2 : 3);
        } else {
            return false;
        }
        strict_ += ' ';
        return true;
    }

    bool copyString() {
        const auto* quotes = std::ranges::find_if(
            kJsonQuotePairs, [this](const auto& pair) { return rest_.starts_with(pair.first); });
        if (quotes == kJsonQuotePairs.end()) {
            return false;
        }
        take(quotes->first.size());
        size_t length = 0;
        while (length < rest_.size() && rest_[length] != '\n' &&
               !rest_.substr(length).starts_with(quotes->second)) {
            length += rest_[length] == '\\' ? 2 : 1;
        }
        lastComma_.reset();
        strict_ += '"';
        copyContent(take(length));
        if (rest_.starts_with(quotes->second)) {
            take(quotes->second.size());
            strict_ += '"';
        }
        return true;
    }

    void copyContent(std::string_view content) {
        const bool literal = hasLiteralBackslashes(content);
        for (size_t at = 0; at < content.size(); ++at) {
            const char character = content[at];
            if (character == '\\' && !literal) {
                strict_ += content[++at] == '\'' ? "" : "\\";
                strict_ += content[at];
            } else if (character == '\t') {
                strict_ += "\\t";
            } else {
                strict_ += character == '"' || character == '\\' ? "\\" : "";
                strict_ += character;
            }
        }
    }

    /// A number, a constant or a bare key.
    bool copyWord() {
        static const std::map<std::string_view, std::string_view> kConstants = {
            {"True", "true"}, {"TRUE", "true"}, {"False", "false"}, {"FALSE", "false"},
            {"None", "null"}, {"NULL", "null"}, {"NaN", "null"}};
        const auto* end = std::ranges::find_if_not(rest_, [](unsigned char byte) {
            return std::isalnum(byte) != 0 || byte == '_' || byte == '-' || byte == '+' || byte == '.';
        });
        const std::string_view word = take(end - rest_.begin());
        if (word.empty()) {
            return false;
        }
        lastComma_.reset();
        if (rest_.substr(std::min(rest_.find_first_not_of(" \t"), rest_.size())).starts_with(':')) {
            strict_ += fmt::format("\"{}\"", word);
        } else {
            strict_ += word.starts_with('.') ? "0" : "";
            strict_ += kConstants.contains(word) ? kConstants.at(word) : word;
        }
        return true;
    }

    void copyMark() {
        const char mark = take(1).front();
        if (mark == '}' || mark == ']') {
            --depth_;
            if (lastComma_) {
                strict_[*lastComma_] = ' ';
            }
        }
        depth_ += mark == '{' || mark == '[' ? 1 : 0;
        if (std::isspace(static_cast<unsigned char>(mark)) == 0) {
            lastComma_ = mark == ',' ? std::optional(strict_.size()) : std::nullopt;
        }
        strict_ += mark;
    }

    std::string_view rest_;
    std::string strict_;
    std::optional<size_t> lastComma_;  ///< in strict_, if only space has followed it
    int64_t depth_ = 0;
};

}  // namespace

Json parseLenientJson(std::string_view text, const std::string& origin) {
    return parseJson(StrictJsonWriter(text).finish(), origin);
}

Json readLenientJsonObject(const fs::path& path) {
    SilentReporter unheard;
    Json value = parseLenientJson(TextStream(path, unheard, {}, kMaxJsonFileBytes).readAll(), path.string());
    if (!value.is_object()) {
        throw InputError("{} must hold one JSON object, {{...}}", path.string());
    }
    return value;
}

}  // namespace wavtune
