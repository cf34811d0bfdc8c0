#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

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

/// A stretch of a file with one header and one format. Files that were joined end to end have several. A
/// frame is a sample of each channel.
struct AudioPart {
    int64_t firstByte = 0;
    int64_t bytes = 0;
    int sampleRate = 0;
    int channels = 0;
    int64_t frames = 0;        ///< 0 until a decoder has measured it
    double start = 0;          ///< seconds on a player's time axis
    double playedSeconds = 0;  ///< until the next part starts; a player sounds the encoders' padding between
    std::vector<int64_t> seekTable;  ///< of an MP3: the byte at which every `seekStep`th MPEG frame starts
    int64_t seekStep = 0;
    bool hasTimeJumps = false;  ///< its own timestamps start again somewhere, so a seek cannot go by them

    double seconds() const { return static_cast<double>(frames) / sampleRate; }
};

/// One library's reading of one part. Opening it fills in what the AudioPart lacks, which may take a pass
/// over the bytes.
class AudioDecoder {
public:
    virtual ~AudioDecoder() = default;
    virtual bool seek(int64_t frame) = 0;
    /// How many whole frames it filled: fewer where the audio ends or is damaged.
    virtual int64_t read(std::span<float> interleaved) = 0;
};

/// Whether `frames` are all but a trace of those that a header states. Encoders count their padding
/// differently, and some corpora's files lack their last block.
inline bool isNearlyWhole(int64_t frames, int64_t stated, int sampleRate) {
    constexpr double kTraceSeconds = 0.15;
    const auto lacking = static_cast<double>(stated - frames);
    return lacking <= kTraceSeconds * sampleRate && 3 * lacking < static_cast<double>(stated);
}

}  // namespace wavtune::speech
