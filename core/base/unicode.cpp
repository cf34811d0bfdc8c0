#include "core/base/unicode.h"

#include <algorithm>
#include <stdexcept>

#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

namespace wavtune {
namespace {

constexpr char32_t kEscapedBytes = 0x10FE00;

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

/// Turkish and Azerbaijani, under any of their codes.
bool hasDotlessI(const std::string& language) {
    return !language.empty() && icu::UnicodeString(u"I").toLower(language.c_str()) != u"i";
}

std::string withAsciiShifted(std::string_view text, char first, char last, int shift) {
    std::string shifted(text);
    for (char& character : shifted) {
        character =
            static_cast<char>(character >= first && character <= last ? character + shift : character);
    }
    return shifted;
}

}  // namespace

std::u32string toCodePoints(std::string_view text) {
    std::u32string codePoints;
    codePoints.reserve(text.size());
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

std::string withBytesEscaped(std::string_view bytes) {
    std::string text;
    for (int64_t position = 0; position < std::ssize(bytes);) {
        const int64_t start = position;
        UChar32 codePoint = 0;
        U8_NEXT(bytes.data(), position, std::ssize(bytes), codePoint);
        for (const char byte : bytes.substr(start, position - start)) {
            text += codePoint < 0 ? toUtf8(kEscapedBytes + static_cast<unsigned char>(byte))
                                  : std::string(1, byte);
        }
    }
    return text;
}

std::string withBytesRestored(std::string_view text) {
    if (text.find('\xF4') == std::string_view::npos) {  // Each escape starts with it.
        return std::string(text);
    }
    std::string bytes;
    for (const char32_t codePoint : toCodePoints(text)) {
        const char32_t byte = codePoint - kEscapedBytes;
        bytes += byte >= 0x80 && byte <= 0xFF ? std::string(1, static_cast<char>(byte)) : toUtf8(codePoint);
    }
    return bytes;
}

bool isWhiteSpace(char32_t codePoint) {
    return u_isUWhiteSpace(static_cast<UChar32>(codePoint)) != 0;
}

std::string_view trimmed(std::string_view text) {
    const auto isVisibleAscii = [](unsigned char byte) { return byte > ' ' && byte < 0x80; };
    if (!text.empty() && isVisibleAscii(text.front()) && isVisibleAscii(text.back())) {
        return text;
    }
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

std::vector<std::string_view> splitAtWhiteSpace(std::string_view text) {
    std::vector<std::string_view> words;
    int64_t begin = 0;
    for (int64_t position = 0; position < std::ssize(text);) {
        const int64_t end = position;
        if (isWhiteSpace(nextCodePoint(text, position))) {
            if (end > begin) {
                words.push_back(text.substr(begin, end - begin));
            }
            begin = position;
        }
    }
    if (begin < std::ssize(text)) {
        words.push_back(text.substr(begin));
    }
    return words;
}

bool isAscii(std::string_view text) {
    return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

std::string composed(std::string_view text) {
    if (isAscii(text)) {
        return std::string(text);
    }
    UErrorCode status = U_ZERO_ERROR;
    const icu::Normalizer2* normalizer = icu::Normalizer2::getNFCInstance(status);
    if (U_FAILURE(status) != 0) {
        throw std::runtime_error(std::string("ICU has no normalisation data: ") + u_errorName(status));
    }
    return fromIcu(normalizer->normalize(icu::UnicodeString::fromUTF8(text), status));
}

std::string lowerCased(std::string_view text, const std::string& language) {
    if (language.empty() && isAscii(text)) {
        return withAsciiShifted(text, 'A', 'Z', 'a' - 'A');
    }
    // Outside Turkish, İ would become an i with a second dot: a class of its own that nobody means.
    icu::UnicodeString letters = icu::UnicodeString::fromUTF8(text);
    letters.findAndReplace(u"İ", u"i");
    return fromIcu(
        letters.toLower(language.empty() ? icu::Locale::getRoot() : icu::Locale(language.c_str())));
}

std::string upperCased(std::string_view text, const std::string& language) {
    const bool dotsI = hasDotlessI(language);
    if (!dotsI && isAscii(text)) {
        return withAsciiShifted(text, 'a', 'z', 'A' - 'a');
    }
    std::u32string codePoints = toCodePoints(text);
    for (char32_t& codePoint : codePoints) {
        codePoint = dotsI && codePoint == U'i'
                        ? U'İ'
                        : static_cast<char32_t>(u_toupper(static_cast<UChar32>(codePoint)));
    }
    return toUtf8(codePoints);
}

std::vector<std::string_view> cutAt(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (size_t start = 0; start <= text.size(); start += parts.back().size() + 1) {
        parts.push_back(text.substr(start, text.find(separator, start) - start));
    }
    return parts;
}

std::string withReplaced(std::string_view text, std::string_view from, std::string_view to) {
    std::string replaced;
    for (size_t found = text.find(from); found != std::string_view::npos; found = text.find(from)) {
        replaced.append(text.substr(0, found)).append(to);
        text.remove_prefix(found + from.size());
    }
    return replaced.append(text);
}

std::string onOneLine(std::string_view text) {
    std::string line;
    for (const char character : text) {
        const bool isSpace = character == ' ' || (character >= '\t' && character <= '\r');
        if (!isSpace || (!line.empty() && line.back() != ' ')) {
            line += isSpace ? ' ' : character;
        }
    }
    if (line.ends_with(' ')) {
        line.pop_back();
    }
    return line;
}

}  // namespace wavtune
