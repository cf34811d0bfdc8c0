#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace wavtune {

/// "1 clip", "3 clips"
std::string countOf(int64_t count, std::string_view noun);

/// "4.2 s", "3 min 20 s", "2 h 05 min"
std::string formatDuration(double seconds);

/// "360 MiB", "1.4 GiB"
std::string formatBytes(int64_t bytes);

/// A fraction as "8.63 %".
std::string formatPercent(double fraction);

/// `text` with another spelling for each character that steers a terminal: controls, line breaks, and the
/// marks that reorder bidirectional text. A byte that is not UTF-8 counts as Latin-1.
std::string withControlsSpelled(std::string_view text, const std::function<std::string(char32_t)>& spell);

/// Users' text, safe for one line of a terminal: controls become spaces, and bidirectional marks go.
std::string printable(std::string_view text);

/// Whether it has 1 to 64 letters, digits, - and _, so that it can be part of a file's name or of a key.
bool isPlainName(std::string_view name);

/// Empty unless all of `text` is one finite number. The locale plays no part.
template <class Number>
std::optional<Number> parseNumber(std::string_view text) {
    Number number{};
    const char* end = text.data() + text.size();
    const auto [rest, failure] = std::from_chars(text.data(), end, number);
    return failure == std::errc() && rest == end && std::isfinite(number) ? std::optional(number)
                                                                          : std::nullopt;
}

/// As one word of a command that a person will paste into a shell: quoted, unless there is no need.
inline std::string shellWord(std::string_view text) {
    constexpr std::string_view kPlain =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+:,@-";
    if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) {
        return std::string(text);
    }
    std::string quoted = "'";
    for (const char character : text) {
        quoted += character == '\'' ? std::string_view(R"('\'')") : std::string_view(&character, 1);
    }
    return quoted + "'";
}

}  // namespace wavtune
