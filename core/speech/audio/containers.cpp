// What a file's bytes say of its format, without a decoder.

#include <algorithm>
#include <cstring>

#include "core/base/folders.h"
#include "core/speech/audio/decoders.h"

namespace wavtune::speech {

namespace {

constexpr size_t kSignatureBytes = 1024;
constexpr size_t kOggHeaderBytes = 27;

uint32_t littleEndianAt(std::string_view bytes, size_t offset, size_t count) {
    uint32_t value = 0;
    bytes.substr(std::min(offset, bytes.size())).copy(reinterpret_cast<char*>(&value), count);
    return value;
}

AudioLibrary libraryForWav(ByteSource& bytes) {
    constexpr int kMostChunks = 64;
    constexpr uint32_t kMp3 = 0x55;
    // PCM, MS ADPCM, float, A-law, µ-law, IMA ADPCM, GSM, NMS ADPCM, G.721 and "extensible"
    constexpr std::array<uint32_t, 10> kSndfileCodecs = {1, 2, 3, 6, 7, 0x11, 0x31, 0x38, 0x40, 0xFFFE};
    int64_t offset = 12;
    for (int chunk = 0; chunk < kMostChunks; ++chunk) {
        const std::string header = bytes.textAt(offset, 10);
        const int64_t size = littleEndianAt(header, 4, 4);
        if (const uint32_t codec = littleEndianAt(header, 8, 2);
            header.starts_with("fmt ") && std::ranges::count(kSndfileCodecs, codec) == 0) {
            return codec == kMp3 ? AudioLibrary::Mpg123 : AudioLibrary::Ffmpeg;
        }
        if (header.starts_with("data")) {
            // A recorder that lost power never wrote the size.
            return size == 0 && header.size() > 8 ? AudioLibrary::Ffmpeg : AudioLibrary::Sndfile;
        }
        offset += 8 + size + size % 2;
    }
    return AudioLibrary::Sndfile;
}

bool suitsSndfile(std::string_view start) {
    if (start.starts_with("fLaC")) {  // An encoder that writes to a pipe leaves the count of samples at 0.
        return (start[21] & 0x0F) != 0 || littleEndianAt(start, 22, 4) != 0;
    }
    if (start.starts_with("OggS")) {
        const std::string_view packet = start.substr(kOggHeaderBytes + static_cast<uint8_t>(start[26]));
        return packet.starts_with("OpusHead") || packet.starts_with("\x01vorbis");
    }
    if (start.starts_with("NIST_1A")) {
        return start.find("embedded-shorten") == std::string_view::npos;
    }
    if (start.starts_with("caff")) {
        return start.substr(28, 4) == "lpcm";
    }
    return (start.starts_with("FORM") && start.substr(8, 3) == "AIF") ||
           std::ranges::any_of(std::array{"RF64", "RIFX", "riff", ".snd", "dns."},
                               [start](const char* mark) { return start.starts_with(mark); });
}

}  // namespace

AudioLibrary libraryFor(ByteSource& bytes, const AudioAddress& address) {
    const int64_t tagBytes = endOfId3Tag(bytes);
    std::string start = bytes.textAt(tagBytes, kSignatureBytes);
    start.resize(kSignatureBytes);
    if (start.starts_with("RIFF") && start.substr(8, 4) == "WAVE") {
        return tagBytes > 0 ? AudioLibrary::Sndfile : libraryForWav(bytes);
    }
    if (suitsSndfile(start) || isHeaderlessAudio(address)) {
        return AudioLibrary::Sndfile;
    }
    // Zeros may pad the way to the first frame. AAC has MP3's mark, but of "layer 0".
    const size_t first = std::min(start.find_first_not_of('\0'), kSignatureBytes - 2);
    const bool hasMark = start[first] == '\xFF' && (start[first + 1] & 0xE0) == 0xE0;
    const bool isMp3 = hasMark ? (start[first + 1] & 0x06) != 0
                               : tagBytes > 0 && extensionOf(address.file) == ".mp3" &&
                                     !start.starts_with("fLaC") && start.substr(4, 4) != "ftyp";
    return isMp3 ? AudioLibrary::Mpg123 : AudioLibrary::Ffmpeg;
}

bool isHeaderlessAudio(const AudioAddress& address) {
    return extensionOf(address.file) == ".gsm" || extensionOf(address.file) == ".vox";
}

int64_t bytesOfOggStream(ByteSource& bytes, int64_t firstByte) {
    constexpr size_t kMaxSegments = 255;
    constexpr char kBeginsStream = 2;
    bool isPastHeaders = false;
    for (int64_t offset = firstByte;;) {
        const std::string page = bytes.textAt(offset, kOggHeaderBytes + kMaxSegments);
        if (page.size() < kOggHeaderBytes || !page.starts_with("OggS")) {
            return bytes.size() - firstByte;
        }
        const bool begins = (page[5] & kBeginsStream) != 0;
        if (begins && isPastHeaders) {
            return offset - firstByte;
        }
        isPastHeaders = !begins;
        offset += kOggHeaderBytes;
        for (const char length :
             std::string_view(page).substr(kOggHeaderBytes, static_cast<uint8_t>(page[26]))) {
            offset += 1 + static_cast<uint8_t>(length);
        }
    }
}

}  // namespace wavtune::speech
