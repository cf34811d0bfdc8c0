#include "core/speech/audio/decoders.h"

#include <array>
#include <cstdlib>

#include <mpg123.h>
#include <sndfile.hh>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/unicode.h"

namespace wavtune::speech {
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

std::string openingLog(SndfileHandle& handle) {
    std::array<char, 4096> buffer{};
    handle.command(SFC_GET_LOG_INFO, buffer.data(), buffer.size() - 1);
    return buffer.data();
}

/// libsndfile shortens a WAV, AIFF or AU file to the bytes that are there, and says so only in its log.
bool declaresMoreThanItHolds(SndfileHandle& handle) {
    constexpr int64_t kUnknownSize = 0x7F000000;  // Writers to a pipe declare about 2 or 4 GiB.
    constexpr int64_t kHeaderBytes = 128;         // Some writers count the header in.
    constexpr std::string_view kCorrection = " (should be ";
    const std::string log = openingLog(handle);
    for (const std::string_view label : {"\ndata : ", " SSND : ", " Data Size   : "}) {
        if (const size_t found = log.find(label); found != std::string_view::npos) {
            char* rest = nullptr;
            const int64_t declared = std::strtoll(&log[found] + label.size(), &rest, 10);
            return declared < kUnknownSize && std::string_view(rest).starts_with(kCorrection) &&
                   declared - kHeaderBytes > std::strtoll(rest + kCorrection.size(), nullptr, 10);
        }
    }
    return false;
}

/// The length that a SPHERE or RF64 header gives, or 0.
int64_t declaredFrames(SndfileHandle& handle, ByteSource& bytes) {
    const auto numberAfter = [](const std::string& text, std::string_view label) -> int64_t {
        const size_t found = text.find(label);
        return found == std::string::npos ? 0 : std::strtoll(&text[found + label.size()], nullptr, 10);
    };
    switch (handle.format() & SF_FORMAT_TYPEMASK) {
    case SF_FORMAT_NIST:
        return numberAfter(bytes.textAt(0, 1024), "sample_count -i ");
    case SF_FORMAT_RF64:
        return numberAfter(openingLog(handle), " Frames    : ");
    default:
        return 0;
    }
}

SndfileHandle openInPlace(ByteCursor& cursor) {
    static SF_VIRTUAL_IO calls = {
        .get_filelen = [](void* self) -> sf_count_t { return static_cast<ByteCursor*>(self)->source.size(); },
        .seek = [](sf_count_t offset, int whence, void* self) -> sf_count_t {
            return static_cast<ByteCursor*>(self)->seek(offset, whence);
        },
        .read = [](void* into, sf_count_t count, void* self) -> sf_count_t {
            return static_cast<ByteCursor*>(self)->read(into, count);
        },
        .tell = [](void* self) -> sf_count_t { return static_cast<ByteCursor*>(self)->position; }};
    return {calls, &cursor};
}

bool isNamedMp3(const AudioAddress& address) {
    return lowerCased(fs::path(address.file).extension().native()) == ".mp3";
}

class SndfileDecoder : public AudioDecoder {
public:
    // Given a path, libsndfile knows files without a header, such as .gsm, by their extension.
    SndfileDecoder(ByteSource& bytes, const AudioAddress& address)
        : cursor_{bytes},
          handle_(address.isEmbedded() || isNamedMp3(address)
                      ? openInPlace(cursor_)
                      : SndfileHandle(fs::absolute(address.file).c_str())) {}

    bool isOpen() { return handle_.rawHandle() != nullptr; }
    bool holdsMp3() { return (handle_.format() & SF_FORMAT_SUBMASK) == SF_FORMAT_MPEG_LAYER_III; }

    void requireWhole(const std::string& name) {
        if (declaresMoreThanItHolds(handle_) || declaredFrames(handle_, cursor_.source) > handle_.frames()) {
            throw InputError("{} is truncated: it is shorter than its header says; copy it again", name);
        }
        if (handle_.frames() == SF_COUNT_MAX) {
            throw InputError(
                "{} does not state its length: it is truncated or was saved from a stream; "
                "copy or convert it again",
                name);
        }
    }

    Format format() const override { return {handle_.samplerate(), handle_.channels(), handle_.frames()}; }

    bool seek(int64_t frame) override { return handle_.seek(frame, SEEK_SET) == frame; }

    int64_t read(std::span<float> interleaved) override {
        return handle_.readf(interleaved.data(), std::ssize(interleaved) / handle_.channels());
    }

    bool mayEndAt(int64_t /*frame*/) const override { return false; }

private:
    ByteCursor cursor_;
    SndfileHandle handle_;
};

}  // namespace

// libsndfile also decodes MP3 with mpg123, but it lets mpg123 print over the progress bar, and it stops at an
// estimated length, which can be a fifth of the recording.

std::unique_ptr<AudioDecoder> openWithMpg123(ByteSource& bytes) {
    auto decoder = std::make_unique<Mp3Decoder>(bytes);
    return decoder->open() ? std::move(decoder) : nullptr;
}

std::unique_ptr<AudioDecoder> openWithSndfile(ByteSource& bytes, const AudioAddress& address) {
    auto decoder = std::make_unique<SndfileDecoder>(bytes, address);
    // An MP3's first frame may come after padding or a WAV header.
    if (decoder->isOpen() ? decoder->holdsMp3() : isNamedMp3(address)) {
        return openWithMpg123(bytes);
    }
    if (!decoder->isOpen()) {
        return nullptr;
    }
    decoder->requireWhole(printable(address.file + address.suffix));
    return decoder;
}

}  // namespace wavtune::speech
