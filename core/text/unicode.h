#pragma once

#include <string>
#include <string_view>

namespace wavtune {

/// Bytes that are not UTF-8 become U+FFFD.
std::u32string toCodePoints(std::string_view text);
std::string toUtf8(std::u32string_view codePoints);
std::string toUtf8(char32_t codePoint);

bool isWhiteSpace(char32_t codePoint);

/// Without the white space at either end, no-break spaces included.
std::string_view trimmed(std::string_view text);

/// Unicode's normalisation form C.
std::string composed(std::string_view text);

std::string lowerCased(std::string_view text);

/// Letter by letter, so that ß stays a letter of its own.
std::string upperCased(std::string_view text);

}  // namespace wavtune
