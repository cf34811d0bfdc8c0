#pragma once

#include <string>
#include <string_view>

#include "core/base/files.h"
#include "core/base/reporter.h"

namespace wavtune {

inline constexpr int64_t kMaxListingBytes = 2047 * kMiB;
inline constexpr int64_t kMaxLineBytes = kMiB;

/// A text file as UTF-8 with "\n" line ends, whether it was saved as UTF-8, UTF-16, UTF-32 or Windows-1252.
/// The last is a guess, and gets a warning.
std::string readTextFile(const fs::path& path, Reporter& reporter);

/// The ASCII characters at the start of a file in any of those encodings: enough to tell what it is.
std::string peekAtTextFile(const fs::path& path);

/// Walks a text line by line.
class LineReader {
public:
    LineReader(std::string_view text, fs::path file) : rest_(text), file_(std::move(file)) {}

    /// Moves to the next line that is not blank; false at the end. Throws InputError past kMaxLineBytes.
    bool next();

    std::string_view line() const { return line_; }
    int64_t number() const { return number_; }

    /// The text from the start of this line on.
    std::string_view remainder() const { return {line_.data(), rest_.data() + rest_.size()}; }

    /// Takes the first `bytes` of remainder(), which end at the end of a line, as read.
    void consume(size_t bytes);

private:
    std::string_view rest_;
    fs::path file_;
    std::string_view line_;
    int64_t number_ = 0;
};

}  // namespace wavtune
