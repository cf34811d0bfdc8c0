#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wavtune {

/// Bytes that are not UTF-8 become U+FFFD.
std::u32string toCodePoints(std::string_view text);
std::string toUtf8(std::u32string_view codePoints);
std::string toUtf8(char32_t codePoint);

/// Valid UTF-8 for any bytes: one that is not UTF-8 becomes the private code point U+10FE00 + its value.
std::string withBytesEscaped(std::string_view bytes);
std::string withBytesRestored(std::string_view text);

bool isWhiteSpace(char32_t codePoint);

/// Without the white space at either end, no-break spaces included.
std::string_view trimmed(std::string_view text);

std::vector<std::string_view> splitAtWhiteSpace(std::string_view text);

bool isAscii(std::string_view text);

/// Unicode's normalisation form C.
std::string composed(std::string_view text);

/// By the rules of `language`, such as "tr", or by the usual ones. A sigma that ends a word becomes ς.
std::string lowerCased(std::string_view text, const std::string& language = {});

/// Letter by letter, so that ß stays a letter of its own.
std::string upperCased(std::string_view text, const std::string& language = {});

/// The parts between separators, empty ones too.
std::vector<std::string_view> cutAt(std::string_view text, char separator);

/// With `to` in the place of each `from`, which must not be empty.
std::string withReplaced(std::string_view text, std::string_view from, std::string_view to);

/// With single spaces between its words, and none around them.
std::string onOneLine(std::string_view text);

}  // namespace wavtune
