#include "core/base/text_file.h"

#include <algorithm>
#include <array>

#include <fcntl.h>
#include <simdjson.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include "core/base/format.h"
#include "core/base/json.h"
#include "core/base/stop_signal.h"
#include "core/base/unicode.h"

namespace wavtune {
namespace {

constexpr int64_t kPeekBytes = 16384;
constexpr int64_t kTextBlockBytes = kMiB;

bool isUtf8Text(const InputFile& file) {
    Transcoder utf8("UTF-8");
    for (int64_t offset = 0; offset < file.size; offset += kTextBlockBytes) {
        throwIfStopped();
        const std::string block =
            readAt(file.descriptor, offset, std::min(kTextBlockBytes, file.size - offset));
        if (block.find('\0') != std::string::npos ||
            utf8.convert(block, offset + kTextBlockBytes >= file.size).faultAt) {
            return false;
        }
    }
    return true;
}

std::string encodingOf(const InputFile& file, const std::string& given) {
    const std::string start = readAt(file.descriptor, 0, 4);
    UErrorCode status = U_ZERO_ERROR;
    if (const char* marked =
            ucnv_detectUnicodeSignature(start.data(), static_cast<int32_t>(start.size()), nullptr, &status)) {
        return marked;
    }
    return given.empty() || isUtf8Text(file) ? "UTF-8" : given;
}

}  // namespace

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

TextStream::TextStream(const fs::path& path, Reporter& reporter, const std::optional<std::string>& encoding,
                       int64_t maxBytes)
    : path_(path),
      reporter_(reporter),
      file_(openRegularFile(path, maxBytes)),
      takesEncoding_(encoding.has_value()),
      encoding_(encodingOf(file_, encoding.value_or(""))),
      transcoder_(encoding_) {}

std::string_view TextStream::extend(std::string_view unread) {
    text_.erase(0, text_.size() - unread.size());
    while (!isAtEnd() && std::ssize(text_) <= 3 * kMaxLineBytes) {
        readBlock();
    }
    return text_;
}

std::string TextStream::readAll(std::string_view unread) {
    text_.erase(0, text_.size() - unread.size());
    while (!isAtEnd()) {
        readBlock();
    }
    return std::move(text_);
}

void TextStream::readBlock() {
    // A smaller file takes no time, and a run that is stopping must still read its own JSON files.
    if (file_.size > kMaxJsonFileBytes) {
        throwIfStopped();
    }
    const int64_t start = offset_;
    const std::string block =
        readAt(file_.descriptor, offset_, std::min(kTextBlockBytes, file_.size - offset_));
    offset_ = block.empty() ? file_.size : offset_ + std::ssize(block);
    if (file_.size > 16 * kTextBlockBytes) {
        reporter_.progress({"Reading " + path_.filename().string(), offset_, file_.size, "bytes"});
    }
    const auto [text, faultAt] = transcoder_.convert(block, isAtEnd());
    appendWithPlainLineEnds(std::string_view(text).substr(0, text.find('\0')));
    if ((transcoder_.isWide() ? text : block).find('\0') != std::string::npos) {
        throw InputError(
            "{} is not a text file, or is UTF-16 without a byte-order mark (see line {}); save it as UTF-8 "
            "text, or a table as CSV, TSV, JSON lines or .xlsx",
            path_.string(), line_);
    }
    if (faultAt) {
        refuseByteAt(start + static_cast<int64_t>(*faultAt));
    }
    if (isAtEnd() && lastByte_ != '\n' && lastByte_ != '\r') {
        text_ += '\n';
    }
}

// Files that were joined together mix line ends, and have byte-order marks in the middle.
void TextStream::appendWithPlainLineEnds(std::string_view text) {
    constexpr std::string_view kMark = "\uFEFF";
    const auto isSpecial = [](char byte) { return byte == '\n' || byte == '\r' || byte == '\xEF'; };
    while (!text.empty()) {
        const std::string_view plain(text.begin(), std::find_if(text.begin() + 1, text.end(), isSpecial));
        text.remove_prefix(plain.size());
        const bool isLineEnd = plain.starts_with('\n') || plain.starts_with('\r');
        if (isLineEnd && !(plain.starts_with('\n') && lastByte_ == '\r')) {
            text_ += '\n';
            ++line_;
        }
        text_ += plain.substr(isLineEnd ? 1 : plain.starts_with(kMark) ? kMark.size() : 0);
        lastByte_ = plain.back();
    }
}

void TextStream::refuseByteAt(int64_t offset) const {
    const std::string fault =
        fmt::format("{} is not {} at line {}; save it as UTF-8", path_.string(), encoding_, line_);
    if (!takesEncoding_) {
        throw InputError("{}", fault);
    }
    const int64_t start = std::max<int64_t>(0, offset - kPeekBytes);
    const std::string before = readAt(file_.descriptor, start, offset - start);
    const std::string after = readAt(file_.descriptor, offset, kPeekBytes);
    throw EncodingError(
        fault + ", or name its encoding, as in --text_encoding windows-1252", path_,
        before.substr(before.find_last_of("\r\n") + 1) + after.substr(0, after.find_first_of("\r\n")));
}

std::string readTextFile(const fs::path& path, Reporter& reporter,
                         const std::optional<std::string>& encoding) {
    return TextStream(path, reporter, encoding).readAll();
}

std::string peekAtTextFile(const fs::path& path) {
    std::string start = readAt(openFile(path, O_RDONLY | O_NONBLOCK), 0, kPeekBytes);
    std::erase_if(start, [](unsigned char byte) { return byte == 0 || byte >= 0x80; });
    std::ranges::replace(start, '\r', '\n');
    return start;
}

bool LineReader::next() {
    throwIfStopped();
    while (true) {
        if (stream_ != nullptr && !stream_->isAtEnd() && std::ssize(rest_) <= kMaxLineBytes + 1) {
            rest_ = stream_->extend(rest_);
        }
        if (rest_.empty()) {
            return false;
        }
        line_ = rest_.substr(0, rest_.find('\n'));
        rest_.remove_prefix(std::min(line_.size() + 1, rest_.size()));
        ++number_;
        if (std::ssize(line_) > kMaxLineBytes) {
            throw InputError("{} line {} is longer than the limit of {} MiB; give one clip a line",
                             file_.string(), number_, kMaxLineBytes / kMiB);
        }
        if (!trimmed(line_).empty()) {
            return true;
        }
    }
}

void LineReader::consume(size_t bytes) {
    const std::string_view text = remainder();
    number_ += std::ranges::count(text.substr(0, bytes).substr(line_.size()), '\n');
    rest_ = text.substr(std::min(bytes + 1, text.size()));
}

}  // namespace wavtune
