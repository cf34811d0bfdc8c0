#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace wavtune::speech {

/// The bytes of an encoded recording: a file, or a cell of a table. For one thread at a time.
class ByteSource {
public:
    virtual ~ByteSource() = default;

    virtual int64_t size() const = 0;

    /// How many bytes it filled: fewer at the end, or where they cannot be read. C libraries call this.
    virtual int64_t read(int64_t offset, std::span<char> bytes) noexcept = 0;

    std::string textAt(int64_t offset, size_t count) {
        std::string text(count, '\0');
        text.resize(read(offset, text));
        return text;
    }
};

/// A place in a ByteSource, for libraries that expect read(2) and lseek(2).
struct ByteCursor {
    ByteSource& source;
    int64_t position = 0;

    int64_t read(void* into, int64_t count) {
        const int64_t filled = source.read(position, {static_cast<char*>(into), static_cast<size_t>(count)});
        position += filled;
        return filled;
    }

    /// -1 for a place before the start.
    int64_t seek(int64_t offset, int whence) {
        const int64_t from = whence == SEEK_CUR ? position : whence == SEEK_END ? source.size() : 0;
        int64_t target = 0;
        if (__builtin_add_overflow(from, offset, &target) || target < 0) {
            return -1;
        }
        return position = target;
    }
};

/// One library's reading of one recording. A frame is a sample of each channel.
class AudioDecoder {
public:
    struct Format {
        int sampleRate = 0;
        int channels = 0;
        int64_t frames = 0;
    };

    virtual ~AudioDecoder() = default;

    virtual Format format() const = 0;
    virtual bool seek(int64_t frame) = 0;

    /// How many whole frames it filled: fewer where the audio ends or is damaged.
    virtual int64_t read(std::span<float> interleaved) = 0;

    /// Whether the recording is whole if it ends there, as some formats only estimate their length.
    virtual bool mayEndAt(int64_t frame) const = 0;
};

}  // namespace wavtune::speech
