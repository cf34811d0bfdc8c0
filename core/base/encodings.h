#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct UConverter;

namespace wavtune {

/// Turns the bytes of one encoding into UTF-8, piece by piece.
class Transcoder {
public:
    /// Throws InputError if ICU does not know the name.
    explicit Transcoder(const std::string& encoding);

    /// Whether ASCII takes two or four bytes a character.
    bool isWide() const;

    /// A character that the piece cuts in two comes with the next, unless `isLast`.
    std::string convert(std::string_view bytes, bool isLast = true);

private:
    std::unique_ptr<UConverter, void (*)(UConverter*)> converter_;
    std::u16string unfinished_;  ///< the first half of a surrogate pair
};

/// ICU's name for the encoding of a file that starts so, if it is UTF-16 or UTF-32; else null.
const char* wideEncodingOf(std::string_view start);

bool isValidUtf8(std::string_view bytes);

/// The likeliest code page of a table's lines that are not UTF-8. Empty if there is too little to go by, and
/// they cannot be Windows-1252.
std::optional<std::string> guessCodePage(std::string_view bytes);

}  // namespace wavtune
