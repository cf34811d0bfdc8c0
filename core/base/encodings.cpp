#include "core/base/encodings.h"

#include <algorithm>

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>
#include <unicode/ustring.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/unicode.h"

namespace wavtune {
namespace {

constexpr const char* kWesternCodePage = "windows-1252";

/// The detector counts a language's common letter groups, which paths and numbers would water down.
std::string proseOutsideUtf8(std::string_view bytes) {
    constexpr size_t kEnoughBytes = 8000;
    std::string prose;
    for (size_t start = 0; start < bytes.size() && prose.size() < kEnoughBytes;) {
        const std::string_view cell = bytes.substr(start, bytes.find_first_of("\t\r\n,;\"", start) - start);
        if (!isValidUtf8(cell)) {
            prose.append(cell) += ' ';
        }
        start += cell.size() + 1;
    }
    return prose;
}

}  // namespace

Transcoder::Transcoder(const std::string& encoding) : converter_(nullptr, ucnv_close) {
    UErrorCode status = U_ZERO_ERROR;
    converter_.reset(ucnv_open(encoding.c_str(), &status));
    if (U_FAILURE(status) != 0 || encoding.empty()) {
        throw InputError(
            "--text_encoding must be an encoding such as windows-1251, shift_jis or gbk, not '{:.80}'",
            printable(encoding));
    }
}

bool Transcoder::isWide() const {
    return ucnv_getMinCharSize(converter_.get()) > 1;
}

std::string Transcoder::convert(std::string_view bytes, bool isLast) {
    std::u16string units = std::exchange(unfinished_, {});
    const char* source = bytes.data();
    for (UErrorCode status = U_BUFFER_OVERFLOW_ERROR; status == U_BUFFER_OVERFLOW_ERROR;) {
        const size_t filled = units.size();
        units.resize(filled + bytes.size() + 2);
        char16_t* target = units.data() + filled;
        status = U_ZERO_ERROR;
        ucnv_toUnicode(converter_.get(), &target, units.data() + units.size(), &source,
                       bytes.data() + bytes.size(), nullptr, static_cast<UBool>(isLast), &status);
        units.resize(target - units.data());
    }
    if (!isLast && !units.empty() && U16_IS_LEAD(units.back())) {
        unfinished_ = units.back();
        units.pop_back();
    }
    std::string text;
    return icu::UnicodeString(units.data(), static_cast<int32_t>(units.size())).toUTF8String(text);
}

const char* wideEncodingOf(std::string_view start) {
    using namespace std::string_view_literals;
    if (start.starts_with("\xFF\xFE\0\0"sv) || start.starts_with("\0\0\xFE\xFF"sv)) {
        return "UTF-32";
    }
    if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
        return "UTF-16";
    }
    // With no mark, UTF-16 shows by the zero half of each ASCII character.
    if (start.size() >= 4 && (start[0] == 0) != (start[1] == 0) && (start[0] == 0) == (start[2] == 0) &&
        (start[1] == 0) == (start[3] == 0)) {
        return start[0] == 0 ? "UTF-16BE" : "UTF-16LE";
    }
    return nullptr;
}

bool isValidUtf8(std::string_view bytes) {
    if (isAscii(bytes)) {
        return true;
    }
    UErrorCode status = U_ZERO_ERROR;
    u_strFromUTF8(nullptr, 0, nullptr, bytes.data(), static_cast<int32_t>(bytes.size()), &status);
    return status != U_INVALID_CHAR_FOUND;
}

std::optional<std::string> guessCodePage(std::string_view bytes) {
    constexpr int32_t kLeastConfidence = 25;  // of 100; a few bytes match some code page by chance
    constexpr int64_t kLeastEvidenceBytes = 16;
    const std::string prose = proseOutsideUtf8(bytes);
    const auto isHigh = [](unsigned char byte) { return byte >= 0x80; };
    const int64_t highBytes = std::ranges::count_if(prose, isHigh);
    const bool mayBeLatin = highBytes < 4 || 2 * highBytes < std::ssize(prose);

    UErrorCode status = U_ZERO_ERROR;
    const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
    ucsdet_setText(detector.getAlias(), prose.data(), static_cast<int32_t>(prose.size()), &status);
    const UCharsetMatch* match = ucsdet_detect(detector.getAlias(), &status);
    if (match != nullptr && highBytes >= kLeastEvidenceBytes &&
        ucsdet_getConfidence(match, &status) >= kLeastConfidence) {
        const std::string name = ucsdet_getName(match, &status);
        if (!name.starts_with("UTF") && !name.starts_with("IBM42") && name != "ISO-8859-1") {
            return name == "ISO-8859-8-I" ? "ISO-8859-8" : name;
        }
    }
    return mayBeLatin ? std::optional(kWesternCodePage) : std::nullopt;
}

}  // namespace wavtune
