#include "core/text/unicode.h"

#include <algorithm>
#include <stdexcept>

#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

namespace wavtune {
namespace {

char32_t nextCodePoint(std::string_view text, int64_t& position) {
    UChar32 codePoint = 0;
    U8_NEXT_OR_FFFD(text.data(), position, std::ssize(text), codePoint);
    return static_cast<char32_t>(codePoint);
}

std::string fromIcu(const icu::UnicodeString& text) {
    std::string bytes;
    text.toUTF8String(bytes);
    return bytes;
}

}  // namespace

std::u32string toCodePoints(std::string_view text) {
    std::u32string codePoints;
    for (int64_t position = 0; position < std::ssize(text);) {
        codePoints += nextCodePoint(text, position);
    }
    return codePoints;
}

std::string toUtf8(std::u32string_view codePoints) {
    std::string text(codePoints.size() * U8_MAX_LENGTH, '\0');
    size_t length = 0;
    for (const char32_t codePoint : codePoints) {
        U8_APPEND_UNSAFE(text, length, codePoint);
    }
    return text.substr(0, length);
}

std::string toUtf8(char32_t codePoint) {
    return toUtf8(std::u32string_view(&codePoint, 1));
}

bool isWhiteSpace(char32_t codePoint) {
    return u_isUWhiteSpace(static_cast<UChar32>(codePoint)) != 0;
}

std::string_view trimmed(std::string_view text) {
    int64_t begin = std::ssize(text);
    int64_t end = 0;
    for (int64_t position = 0; position < std::ssize(text);) {
        const int64_t start = position;
        if (!isWhiteSpace(nextCodePoint(text, position))) {
            begin = std::min(begin, start);
            end = position;
        }
    }
    return begin < end ? text.substr(begin, end - begin) : std::string_view();
}

std::string composed(std::string_view text) {
    UErrorCode status = U_ZERO_ERROR;
    const icu::Normalizer2* normalizer = icu::Normalizer2::getNFCInstance(status);
    if (U_FAILURE(status) != 0) {
        throw std::runtime_error(std::string("ICU has no normalisation data: ") + u_errorName(status));
    }
    return fromIcu(normalizer->normalize(icu::UnicodeString::fromUTF8(text), status));
}

std::string lowerCased(std::string_view text) {
    return fromIcu(icu::UnicodeString::fromUTF8(text).toLower(icu::Locale::getRoot()));
}

std::string upperCased(std::string_view text) {
    std::u32string codePoints = toCodePoints(text);
    for (char32_t& codePoint : codePoints) {
        codePoint = static_cast<char32_t>(u_toupper(static_cast<UChar32>(codePoint)));
    }
    return toUtf8(codePoints);
}

}  // namespace wavtune
