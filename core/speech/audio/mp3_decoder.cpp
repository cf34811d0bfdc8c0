// libsndfile also decodes MP3 with mpg123, but it lets mpg123 print over the progress bar, and it stops at an
// estimated length, which can be a fifth of the recording.

#include "core/speech/audio/mp3_decoder.h"

#include <mpg123.h>

namespace wavtune {
namespace {

class Mp3Decoder : public AudioDecoder {
public:
    explicit Mp3Decoder(ByteSource& bytes)
        : cursor_{bytes}, handle_(mpg123_new(nullptr, nullptr), mpg123_delete) {}

    bool open() {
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
            mpg123_getformat(handle_.get(), &rate, &format_.channels, nullptr) != MPG123_OK) {
            return false;
        }
        // Only a file with an encoder's header states its length. The frames of any other are counted.
        long encoderDelay = -1;
        mpg123_getstate(handle_.get(), MPG123_ENC_DELAY, &encoderDelay, nullptr);
        statesLength_ = encoderDelay >= 0;
        if (!statesLength_) {
            mpg123_scan(handle_.get());
        }
        format_.sampleRate = static_cast<int>(rate);
        format_.frames = mpg123_length(handle_.get());
        return true;
    }

    Format format() const override { return format_; }

    bool seek(int64_t frame) override { return mpg123_seek(handle_.get(), frame, SEEK_SET) == frame; }

    int64_t read(std::span<float> interleaved) override {
        size_t bytes = 0;
        mpg123_read(handle_.get(), interleaved.data(), interleaved.size_bytes(), &bytes);
        return static_cast<int64_t>(bytes / sizeof(float)) / format_.channels;
    }

    bool mayEndAt(int64_t /*frame*/) const override { return !statesLength_; }

private:
    ByteCursor cursor_;
    std::unique_ptr<mpg123_handle, decltype(&mpg123_delete)> handle_;
    Format format_;
    bool statesLength_ = false;
};

}  // namespace

std::unique_ptr<AudioDecoder> openWithMpg123(ByteSource& bytes) {
    auto decoder = std::make_unique<Mp3Decoder>(bytes);
    return decoder->open() ? std::move(decoder) : nullptr;
}

}  // namespace wavtune
