#include "core/data/text_file.h"

#include <algorithm>

#include <fcntl.h>
#include <unicode/unistr.h>
#include <unicode/ustring.h>

#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/text/unicode.h"

namespace wavtune {
namespace {

using namespace std::string_view_literals;

constexpr int64_t kPeekBytes = 16384;
constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

/// ICU's name for the encoding, if it is one of two or four bytes a unit; else null.
const char* wideEncodingOf(std::string_view bytes) {
    if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) {
        return "UTF-32";
    }
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
        return "UTF-16";
    }
    // With no mark, UTF-16 shows by the zero half of each ASCII character.
    if (bytes.size() >= 4 && (bytes[0] == 0) != (bytes[1] == 0) && (bytes[0] == 0) == (bytes[2] == 0) &&
        (bytes[1] == 0) == (bytes[3] == 0)) {
        return bytes[0] == 0 ? "UTF-16BE" : "UTF-16LE";
    }
    return nullptr;
}

std::string convertedToUtf8(std::string_view bytes, const char* encoding) {
    std::string text;
    icu::UnicodeString(bytes.data(), static_cast<int32_t>(bytes.size()), encoding).toUTF8String(text);
    return text;
}

bool isValidUtf8(std::string_view bytes) {
    UErrorCode status = U_ZERO_ERROR;
    u_strFromUTF8(nullptr, 0, nullptr, bytes.data(), static_cast<int32_t>(bytes.size()), &status);
    return status != U_INVALID_CHAR_FOUND;
}

}  // namespace

std::string readTextFile(const fs::path& path, Reporter& reporter) {
    std::string bytes = readFile(path, kMaxListingBytes);
    if (const char* encoding = wideEncodingOf(bytes)) {
        bytes = convertedToUtf8(bytes, encoding);
    }
    // Some tools leave zeros in a text, or end it with DOS's end-of-file mark.
    bytes.erase(bytes.find_last_not_of("\0\x1A"sv) + 1);
    if (std::erase(bytes, '\0') > 0 && !isValidUtf8(bytes)) {
        throw InputError("{} is not a text file; give a manifest saved as CSV, TSV or JSON lines",
                         path.string());
    }

    // Line by line, because files that were joined together mix encodings, marks and line ends.
    std::string text;
    text.reserve(bytes.size() + 1);
    bool guessed = false;
    for (std::string_view rest = bytes; !rest.empty();) {
        const auto length = static_cast<size_t>(
            std::ranges::find_if(rest, [](char byte) { return byte == '\n' || byte == '\r'; }) -
            rest.begin());
        std::string_view line = rest.substr(0, length);
        rest.remove_prefix(length);
        rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<size_t>(1, rest.size()));
        while (line.starts_with(kUtf8Mark)) {
            line.remove_prefix(kUtf8Mark.size());
        }
        if (isValidUtf8(line)) {
            text += line;
        } else {
            if (!std::exchange(guessed, true)) {
                reporter.warning(
                    fmt::format("{} is not UTF-8 at line {}, and is read as Windows-1252; if letters "
                                "come out wrong, save it as UTF-8",
                                path.string(), std::ranges::count(text, '\n') + 1));
            }
            text += convertedToUtf8(line, "windows-1252");
        }
        text += '\n';
    }
    return text;
}

std::string peekAtTextFile(const fs::path& path) {
    std::string start = readAt(openFile(path, O_RDONLY), 0, kPeekBytes);
    std::erase_if(start, [](unsigned char byte) { return byte == 0 || byte >= 0x80; });
    std::ranges::replace(start, '\r', '\n');
    return start;
}

bool LineReader::next() {
    throwIfStopped();
    while (!rest_.empty()) {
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
    return false;
}

void LineReader::consume(size_t bytes) {
    const std::string_view text = remainder();
    number_ += std::ranges::count(text.substr(0, bytes), '\n');
    rest_ = text.substr(std::min(bytes + 1, text.size()));
}

}  // namespace wavtune
