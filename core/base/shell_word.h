#pragma once

#include <string>
#include <string_view>

namespace wavtune {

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
