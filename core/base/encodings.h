#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/base/error.h"
#include "core/base/files.h"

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

}  // namespace wavtune
