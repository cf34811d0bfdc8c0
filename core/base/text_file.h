#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/reporter.h"

struct UConverter;

namespace wavtune {

/// A text file is not in the encoding that it was read in, and `--text_encoding` can name the right one.
class EncodingError : public InputError {
public:
    EncodingError(const std::string& message, const fs::path& file, const std::string& line)
        : InputError("{}", message), place_(std::make_shared<std::pair<fs::path, std::string>>(file, line)) {}

    const fs::path& file() const { return place_->first; }
    /// The raw bytes of the first line that could not be decoded.
    const std::string& line() const { return place_->second; }

private:
    // It is shared so that copying the exception cannot throw.
    std::shared_ptr<const std::pair<fs::path, std::string>> place_;
};

struct NamedEncoding {
    const char* name;  ///< as `--text_encoding` takes it
    const char* description;
};

/// The encodings to offer in a list. Any other that ICU knows works too.
std::span<const NamedEncoding> commonEncodings();

/// `bytes` as UTF-8, or nothing if they are not valid in `encoding`. Throws InputError for an unknown name.
std::optional<std::string> decodeText(std::string_view bytes, const std::string& encoding);

bool isValidUtf8(std::string_view bytes);

/// Turns the bytes of one encoding into UTF-8, block by block.
class Transcoder {
public:
    struct Result {
        std::string text;               ///< ends before the first invalid byte
        std::optional<size_t> faultAt;  ///< that byte's offset in the block
    };

    /// Throws InputError if ICU does not know the name.
    explicit Transcoder(const std::string& encoding);

    /// Whether an ASCII character takes more than one byte.
    bool isWide() const;

    /// A character that is cut by the end of the block comes with the next block, unless `isLast`.
    Result convert(std::string_view bytes, bool isLast);

private:
    std::unique_ptr<UConverter, void (*)(UConverter*)> source_;
    std::unique_ptr<UConverter, void (*)(UConverter*)> utf8_;
};

inline constexpr int64_t kMaxListingBytes = 2047 * kMiB;
inline constexpr int64_t kMaxLineBytes = kMiB;

/// A text file as UTF-8 with "\n" line ends, a few MiB at a time. It is read as Unicode if it has a
/// byte-order mark, else as UTF-8 if all of it is valid, else in `encoding`. Anything else throws
/// EncodingError.
class TextStream {
public:
    /// `encoding` is the value of `--text_encoding`, which may be empty. Leave it out for a file that the
    /// option does not apply to; the error is then a plain InputError.
    TextStream(const fs::path& path, Reporter& reporter, const std::optional<std::string>& encoding = {},
               int64_t maxBytes = kMaxListingBytes);

    /// `unread`, which is the end of the last result, and then more text: over twice kMaxLineBytes in all,
    /// unless the file ends sooner. Earlier results are no longer valid.
    std::string_view extend(std::string_view unread);

    /// `unread`, and all that follows it.
    std::string readAll(std::string_view unread = {});

    bool isAtEnd() const { return offset_ >= file_.size; }
    const fs::path& path() const { return path_; }
    int64_t size() const { return file_.size; }

private:
    void readBlock();
    void appendWithPlainLineEnds(std::string_view text);
    [[noreturn]] void refuseByteAt(int64_t offset) const;

    fs::path path_;
    Reporter& reporter_;
    InputFile file_;
    bool takesEncoding_;
    std::string encoding_;
    Transcoder transcoder_;
    int64_t offset_ = 0;
    int64_t line_ = 1;
    char lastByte_ = '\n';
    std::string text_;
};

/// All of a TextStream.
std::string readTextFile(const fs::path& path, Reporter& reporter,
                         const std::optional<std::string>& encoding = {});

/// The ASCII characters at the start of a file in any encoding: enough to tell what it is.
std::string peekAtTextFile(const fs::path& path);

/// Walks a text line by line.
class LineReader {
public:
    LineReader(std::string_view text, fs::path file) : rest_(text), file_(std::move(file)) {}

    /// Holds only a part of the file, so a line lasts until the next call of next().
    explicit LineReader(TextStream& stream)
        : rest_(stream.extend({})), file_(stream.path()), stream_(&stream) {}

    /// Moves to the next line that is not blank; false at the end. Throws InputError past kMaxLineBytes.
    bool next();

    std::string_view line() const { return line_; }
    int64_t number() const { return number_; }
    const fs::path& file() const { return file_; }

    /// The text after this line: all of it, or a stream's next few MiB.
    std::string_view upcoming() const { return rest_; }

    /// The text from the start of this line on: all of it, or more than kMaxLineBytes.
    std::string_view remainder() const { return {line_.data(), rest_.data() + rest_.size()}; }

    /// Takes the first `bytes` of remainder(), which end at the end of a line, as read.
    void consume(size_t bytes);

private:
    std::string_view rest_;
    fs::path file_;
    TextStream* stream_ = nullptr;
    std::string_view line_;
    int64_t number_ = 0;
};

}  // namespace wavtune
