#include <array>

#include <sndfile.hh>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/speech/audio/decoders.h"

namespace wavtune::speech {

namespace {

std::string openingLog(SndfileHandle& handle) {
    std::array<char, 4096> buffer{};
    handle.command(SFC_GET_LOG_INFO, buffer.data(), buffer.size() - 1);
    return buffer.data();
}

/// The frames that the header announces, or 0. libsndfile shortens a file to the bytes that are there, and
/// says so only in its log.
int64_t declaredFrames(SndfileHandle& handle, ByteSource& bytes) {
    const auto numberAfter = [](const std::string& text, std::string_view label) -> int64_t {
        const size_t found = text.find(label);
        return found == std::string::npos ? 0 : std::strtoll(&text[found + label.size()], nullptr, 10);
    };
    const int container = handle.format() & SF_FORMAT_TYPEMASK;
    if (container == SF_FORMAT_NIST) {
        return numberAfter(bytes.textAt(0, 1024), "sample_count -i ");
    }
    const std::string log = openingLog(handle);
    if (container == SF_FORMAT_RF64) {
        return numberAfter(log, " Frames    : ");
    }
    constexpr int64_t kUnknownSize = 0x7F000000;  // Writers to a pipe declare about 2 or 4 GiB.
    for (const std::string_view label : {"\ndata : ", " SSND : ", " Data Size   : "}) {
        if (const size_t found = log.find(label); found != std::string::npos) {
            const std::string line = log.substr(found, log.find('\n', found + 1) - found);
            const int64_t declared = numberAfter(line, label);
            const int64_t present = numberAfter(line, " (should be ");
            return declared < kUnknownSize && present > 0
                       ? std::llround(static_cast<double>(handle.frames()) * static_cast<double>(declared) /
                                      static_cast<double>(present))
                       : 0;
        }
    }
    return 0;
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

class SndfileDecoder : public AudioDecoder {
public:
    SndfileDecoder(ByteSource& bytes, const AudioAddress& address)
        : cursor_{bytes},
          handle_(isHeaderlessAudio(address) ? SndfileHandle(fs::absolute(address.file).c_str())
                                             : openInPlace(cursor_)) {}

    bool open(AudioPart& part, const std::string& name) {
        if (handle_.rawHandle() == nullptr) {
            return false;
        }
        if (handle_.frames() == SF_COUNT_MAX) {
            throw InputError("{} does not state its length: it is truncated; copy or convert it again", name);
        }
        part.sampleRate = handle_.samplerate();
        part.channels = handle_.channels();
        part.frames = handle_.frames();
        if (const int64_t declared = declaredFrames(handle_, cursor_.source);
            declared > part.frames && !isNearlyWhole(part.frames, declared, part.sampleRate)) {
            throw InputError("{} is truncated: it is shorter than its header says; copy it again", name);
        }
        return true;
    }

    bool seek(int64_t frame) override { return handle_.seek(frame, SEEK_SET) == frame; }

    int64_t read(std::span<float> interleaved) override {
        return handle_.readf(interleaved.data(), std::ssize(interleaved) / handle_.channels());
    }

private:
    ByteCursor cursor_;
    SndfileHandle handle_;
};

}  // namespace

std::unique_ptr<AudioDecoder> openWithSndfile(ByteSource& bytes, const AudioAddress& address,
                                              AudioPart& part) {
    auto decoder = std::make_unique<SndfileDecoder>(bytes, address);
    return decoder->open(part, printable(address.file + address.suffix)) ? std::move(decoder) : nullptr;
}

}  // namespace wavtune::speech
