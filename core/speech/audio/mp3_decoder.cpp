// libsndfile also decodes MP3 with mpg123, but it lets mpg123 print over the progress bar, and it stops at an
// estimated length, which can be a fifth of the recording.

#include <mpg123.h>

#include "core/speech/audio/decoders.h"

namespace wavtune::speech {

namespace {

class Mp3Decoder : public AudioDecoder {
public:
    explicit Mp3Decoder(ByteSource& bytes)
        : cursor_{bytes}, handle_(mpg123_new(nullptr, nullptr), mpg123_delete) {}

    bool open(AudioPart& part, bool forSeeking) {
        // mpg123 stops where the format changes, or after the frames that an encoder's header announces.
        mpg123_param(handle_.get(), MPG123_FLAGS,
                     MPG123_QUIET | MPG123_FORCE_FLOAT | MPG123_GAPLESS | MPG123_NO_FRANKENSTEIN, 0);
        // A frame borrows bits from those before it. At a low bit rate, the default of 4 garbles a seek.
        mpg123_param(handle_.get(), MPG123_PREFRAMES, 32, 0);
        mpg123_replace_reader_handle(
            handle_.get(),
            [](void* self, void* into, size_t count) -> ssize_t {
                return static_cast<ByteCursor*>(self)->read(into, static_cast<int64_t>(count));
            },
            [](void* self, off_t offset, int whence) -> off_t {
                return static_cast<ByteCursor*>(self)->seek(offset, whence);
            },
            nullptr);
        long rate = 0;
        if (mpg123_open_handle(handle_.get(), &cursor_) != MPG123_OK ||
            mpg123_getformat(handle_.get(), &rate, &channels_, nullptr) != MPG123_OK) {
            return false;
        }
        part.sampleRate = static_cast<int>(rate);
        part.channels = channels_;
        if (part.frames == 0) {
            measure(part, forSeeking);
        } else if (!part.seekTable.empty()) {
            mpg123_set_index(handle_.get(), part.seekTable.data(), part.seekStep, part.seekTable.size());
        }
        return true;
    }

    bool seek(int64_t frame) override { return mpg123_seek(handle_.get(), frame, SEEK_SET) == frame; }

    int64_t read(std::span<float> interleaved) override {
        size_t bytes = 0;
        mpg123_read(handle_.get(), interleaved.data(), interleaved.size_bytes(), &bytes);
        return static_cast<int64_t>(bytes / sizeof(float)) / channels_;
    }

private:
    /// Whether an encoder's header accounts for all the bytes but a tag's, so that no other MP3 follows.
    bool headerCoversAll() const {
        constexpr int64_t kTagBytes = 512;
        constexpr char kStatesFramesAndBytes = 3;
        const int64_t begin = endOfId3Tag(cursor_.source);
        const std::string frame = cursor_.source.textAt(begin, 64);
        const size_t mark = std::min(frame.find("Xing"), frame.find("Info"));
        if (mark == std::string::npos || mark + 16 > frame.size() ||
            (frame[mark + 7] & kStatesFramesAndBytes) != kStatesFramesAndBytes) {
            return false;
        }
        int64_t stated = 0;
        for (const char byte : frame.substr(mark + 12, 4)) {
            stated = 256 * stated + static_cast<uint8_t>(byte);
        }
        return cursor_.source.size() - begin - stated <= kTagBytes;
    }

    void measure(AudioPart& part, bool forSeeking) {
        long encoderDelay = -1;
        mpg123_getstate(handle_.get(), MPG123_ENC_DELAY, &encoderDelay, nullptr);
        const bool statesLength = encoderDelay >= 0;
        part.frames = statesLength ? mpg123_length(handle_.get()) : 0;
        if (statesLength && !forSeeking && headerCoversAll()) {
            return;
        }

        // This walks the frames, and decodes none.
        const int64_t samplesPerFrame = mpg123_spf(handle_.get());
        int64_t frames = 0;
        for (int status = MPG123_OK; status == MPG123_OK || status == MPG123_NEW_FORMAT;
             status = mpg123_framebyframe_next(handle_.get())) {
            frames = mpg123_tellframe(handle_.get()) + 1;
            part.bytes = cursor_.position;
        }
        off_t* offsets = nullptr;
        size_t count = 0;
        mpg123_index(handle_.get(), &offsets, &part.seekStep, &count);
        part.seekTable.assign(offsets, offsets + count);
        part.frames = statesLength ? part.frames : frames * samplesPerFrame;
        // The header is a silent frame too.
        part.playedSeconds =
            static_cast<double>((frames + (statesLength ? 1 : 0)) * samplesPerFrame) / part.sampleRate;
    }

    ByteCursor cursor_;
    std::unique_ptr<mpg123_handle, decltype(&mpg123_delete)> handle_;
    int channels_ = 0;
};

}  // namespace

std::unique_ptr<AudioDecoder> openWithMpg123(ByteSource& bytes, AudioPart& part, bool forSeeking) {
    auto decoder = std::make_unique<Mp3Decoder>(bytes);
    const bool isMeasured = part.frames > 0;
    if (!decoder->open(part, forSeeking)) {
        return nullptr;
    }
    // After a walk through the frames, mpg123 rounds differently, and a resumed run must get the same bits.
    const bool hasWalked = !isMeasured && part.frames > 0 && !part.seekTable.empty();
    return hasWalked ? openWithMpg123(bytes, part, forSeeking) : std::move(decoder);
}

}  // namespace wavtune::speech
