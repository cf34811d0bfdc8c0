#include "core/base/encodings.h"

#include <array>

#include <simdjson.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include "core/base/format.h"

namespace wavtune {

std::span<const NamedEncoding> commonEncodings() {
    static constexpr auto kEncodings = std::to_array<NamedEncoding>({
        {"windows-1252", "Western European"},
        {"macintosh", "Western European (Mac)"},
        {"windows-1250", "Central European"},
        {"iso-8859-2", "Central European (ISO)"},
        {"windows-1257", "Baltic"},
        {"windows-1251", "Cyrillic"},
        {"koi8-r", "Cyrillic (KOI8)"},
        {"windows-1253", "Greek"},
        {"windows-1254", "Turkish"},
        {"windows-1255", "Hebrew"},
        {"windows-1256", "Arabic"},
        {"windows-874", "Thai"},
        {"windows-1258", "Vietnamese"},
        {"gb18030", "Chinese, simplified"},
        {"big5", "Chinese, traditional"},
        {"shift_jis", "Japanese"},
        {"euc-jp", "Japanese (EUC)"},
        {"windows-949", "Korean"},
    });
    return kEncodings;
}

std::optional<std::string> decodeText(std::string_view bytes, const std::string& encoding) {
    const Transcoder::Result result = Transcoder(encoding).convert(bytes, /*isLast=*/true);
    return result.faultAt ? std::nullopt : std::optional(result.text);
}

bool isValidUtf8(std::string_view bytes) {
    return simdjson::validate_utf8(bytes.data(), bytes.size());
}

Transcoder::Transcoder(const std::string& encoding)
    : source_(nullptr, ucnv_close), utf8_(nullptr, ucnv_close) {
    UErrorCode status = U_ZERO_ERROR;
    source_.reset(ucnv_open(encoding.c_str(), &status));
    utf8_.reset(ucnv_open("UTF-8", &status));
    ucnv_setToUCallBack(source_.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
    if (U_FAILURE(status) != 0 || encoding.empty()) {
        throw InputError(
            "--text_encoding must be an encoding such as windows-1251, shift_jis or gbk, not '{:.80}'",
            printable(encoding));
    }
}

bool Transcoder::isWide() const {
    return ucnv_getMinCharSize(source_.get()) > 1;
}

Transcoder::Result Transcoder::convert(std::string_view bytes, bool isLast) {
    std::array<char16_t, 1024> pivot{};
    char16_t* pivotStart = pivot.data();
    char16_t* pivotEnd = pivot.data();
    const char* source = bytes.data();
    std::string text;
    UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
    while (status == U_BUFFER_OVERFLOW_ERROR) {
        const size_t filled = text.size();
        text.resize(filled + bytes.size() + 8);
        char* target = text.data() + filled;
        status = U_ZERO_ERROR;
        ucnv_convertEx(utf8_.get(), source_.get(), &target, text.data() + text.size(), &source,
                       bytes.data() + bytes.size(), pivot.data(), &pivotStart, &pivotEnd,
                       pivot.data() + pivot.size(), /*reset=*/0, static_cast<UBool>(isLast), &status);
        text.resize(target - text.data());
    }
    if (U_FAILURE(status) == 0 || bytes.empty()) {
        return {std::move(text), std::nullopt};
    }
    // ICU stops after the invalid byte, and leaves the text just before it in the pivot.
    icu::UnicodeString(pivotStart, static_cast<int32_t>(pivotEnd - pivotStart)).toUTF8String(text);
    return {std::move(text), std::max<ptrdiff_t>(source - bytes.data(), 1) - 1};
}

}  // namespace wavtune
