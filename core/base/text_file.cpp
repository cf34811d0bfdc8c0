#include "core/base/text_file.h"

#include <algorithm>

#include <fcntl.h>

#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/base/unicode.h"

namespace wavtune {
namespace {

constexpr int64_t kPeekBytes = 16384;
constexpr int64_t kTextBlockBytes = kMiB;
constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

/// Where the lines that are surely whole end: a last "\r" may be the first half of a line end. A line past
/// the limit is cut between two characters, so that it can be refused before the rest is read.
size_t endOfWholeLines(std::string_view bytes) {
    const size_t last = bytes.substr(0, bytes.size() - (bytes.ends_with('\r') ? 1 : 0)).find_last_of("\r\n");
    if (last != std::string_view::npos || std::ssize(bytes) <= 2 * kMaxLineBytes) {
        return last + 1;
    }
    size_t end = bytes.size() - 1;
    while (end > bytes.size() - 4 && (bytes[end] & 0xC0) == 0x80) {
        --end;
    }
    return end;
}

}  // namespace

TextStream::TextStream(const fs::path& path, Reporter& reporter, const std::string& codePage,
                       int64_t maxBytes)
    : path_(path), reporter_(reporter), file_(openRegularFile(path, maxBytes)) {
    if (!codePage.empty()) {
        codePage_.emplace(codePage);
    }
    if (const char* encoding = wideEncodingOf(readAt(file_.descriptor, 0, 4))) {
        wide_.emplace(encoding);
    } else if (codePage_ && codePage_->isWide()) {
        wide_.swap(codePage_);
    }
}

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
    using namespace std::string_view_literals;
    throwIfStopped();
    const std::string block =
        readAt(file_.descriptor, offset_, std::min(kTextBlockBytes, file_.size - offset_));
    offset_ = block.empty() ? file_.size : offset_ + std::ssize(block);
    if (file_.size > 16 * kTextBlockBytes) {
        reporter_.progress({"Reading " + path_.filename().string(), offset_, file_.size, "bytes"});
    }
    pending_ += wide_ ? wide_->convert(block, isAtEnd()) : block;
    if (isAtEnd()) {  // Some tools pad a text with zeros, or end it with DOS's end-of-file mark.
        pending_.erase(pending_.find_last_not_of("\0\x1A"sv) + 1);
    }
    const bool hadZeros = pending_.find('\0') != std::string::npos && std::erase(pending_, '\0') > 0;
    const std::string_view whole =
        std::string_view(pending_).substr(0, isAtEnd() ? pending_.size() : endOfWholeLines(pending_));
    if (hadZeros && !isValidUtf8(whole)) {
        throw InputError(
            "{} is not a text file; give plain text, or for a table CSV, TSV, JSON lines or .xlsx",
            path_.string());
    }
    appendLines(whole);
    pending_.erase(0, whole.size());
}

// Line by line, because files that were joined together mix encodings, marks and line ends.
void TextStream::appendLines(std::string_view bytes) {
    for (std::string_view rest = bytes; !rest.empty();) {
        const auto length = static_cast<size_t>(
            std::ranges::find_if(rest, [](char byte) { return byte == '\n' || byte == '\r'; }) -
            rest.begin());
        std::string_view line = rest.substr(0, length);
        while (line.starts_with(kUtf8Mark)) {
            line.remove_prefix(kUtf8Mark.size());
        }
        if (isValidUtf8(line)) {
            text_ += line;
        } else {
            if (!codePage_) {
                chooseCodePage(rest);
            }
            text_ += codePage_->convert(line);
        }
        rest.remove_prefix(length);
        if (!rest.empty() || isAtEnd()) {
            text_ += '\n';
            ++lines_;
        }
        rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<size_t>(1, rest.size()));
    }
}

void TextStream::chooseCodePage(std::string_view bytes) {
    const std::optional<std::string> guess = guessCodePage(bytes);
    if (!guess) {
        throw InputError(
            "{} is not UTF-8 at line {}, and its encoding cannot be told; save it as UTF-8, or name the "
            "encoding, as in --text_encoding windows-1251",
            path_.string(), lines_ + 1);
    }
    codePage_.emplace(*guess);
    reporter_.warning(fmt::format(
        "{} is not UTF-8 at line {}, and is read as {}; if letters come out wrong, give --text_encoding",
        path_.string(), lines_ + 1, upperCased(guess->substr(0, 1)) + guess->substr(1)));
}

std::string readTextFile(const fs::path& path, Reporter& reporter, const std::string& codePage) {
    return TextStream(path, reporter, codePage).readAll();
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
    number_ += std::ranges::count(text.substr(0, bytes), '\n');
    rest_ = text.substr(std::min(bytes + 1, text.size()));
}

}  // namespace wavtune
