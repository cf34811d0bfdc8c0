#include "core/speech/audio/sound_file.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/speech/audio/audio_address.h"
#include "core/speech/audio/decoders.h"
#include "core/speech/audio/modules.h"

namespace wavtune::speech {
namespace {

constexpr int kLowestFileRate = 1000;
constexpr int kHighestFileRate = 768000;
constexpr int64_t kSamplesPerBlock = 65536;

/// FFmpeg's name for the container, if it is one that libsndfile does not read; else null. FFmpeg is never
/// left to guess, as it would also take a playlist and open what that lists.
const char* containerForFfmpeg(const std::string& start) {
    if (const std::string box = start.substr(4, 4); box == "ftyp" || box == "moov" || box == "wide") {
        return "mov";
    }
    if (start[0] == '\xFF' && (start[1] & 0xF6) == 0xF0) {  // an MP3 frame's mark, but of "layer 0"
        return "aac";
    }
    if (start.starts_with("NIST_1A") && start.find("embedded-shorten") != std::string::npos) {
        return "nistsphere";
    }
    for (const auto& [mark, container] :
         {std::pair("\x1A\x45\xDF\xA3", "matroska"), {"#!AMR", "amr"}, {"\x30\x26\xB2\x75", "asf"}}) {
        if (start.starts_with(mark)) {
            return container;
        }
    }
    return nullptr;
}

std::unique_ptr<AudioDecoder> openDecoder(ByteSource& bytes, const AudioAddress& address,
                                          const std::string& name) {
    std::string start = bytes.textAt(endOfId3Tag(bytes), 1024);
    start.resize(1024);
    if (const char* container = containerForFfmpeg(start)) {
        if (auto decoder = mediaReader(name).open(bytes, container)) {
            return decoder;
        }
        throw InputError("{} is truncated or damaged, or holds no sound that FFmpeg decodes; copy it again",
                         name);
    }
    const bool startsMp3Frame = start[0] == '\xFF' && (start[1] & 0xE0) == 0xE0;
    if (auto decoder = startsMp3Frame ? openWithMpg123(bytes) : openWithSndfile(bytes, address)) {
        return decoder;
    }
    throw InputError("{} is damaged or is not audio; save it as WAV, FLAC, MP3 or Ogg", name);
}

}  // namespace

SoundFile::SoundFile(const fs::path& path) : name_(printable(path.native())) {
    const AudioAddress address = splitAudioAddress(path.native());
    bytes_ = openAudioBytes(address);
    decoder_ = openDecoder(*bytes_, address, name_);
    format_ = decoder_->format();
    if (format_.sampleRate < kLowestFileRate || format_.sampleRate > kHighestFileRate) {
        throw InputError("{} has a sample rate of {} Hz, outside the limits of {} to {} Hz; resample it",
                         name_, format_.sampleRate, kLowestFileRate, kHighestFileRate);
    }
    if (format_.frames <= 0) {
        throw InputError("{} is empty: it has a header but no samples; copy or record it again", name_);
    }
    if (address.part == kChannelPart) {
        if (address.number < 1 || address.number > format_.channels) {
            throw InputError("{} has {}, counted from 1, so it has no channel {}", printable(address.file),
                             countOf(format_.channels, "channel"), address.number);
        }
        onlyChannel_ = address.number - 1;
    }
}

AudioInfo SoundFile::info() const {
    return {format_.sampleRate, onlyChannel_ ? 1 : format_.channels,
            static_cast<double>(format_.frames) / format_.sampleRate};
}

void SoundFile::seek(int64_t frame) {
    if (frame != position_ && !decoder_->seek(frame)) {
        throw InputError("{} is truncated or damaged: its audio cannot be reached at {:.2f} s; copy it again",
                         name_, static_cast<double>(frame) / format_.sampleRate);
    }
    position_ = frame;
}

std::span<const float> SoundFile::readMono(int64_t limit) {
    const int channels = format_.channels;
    const int64_t wanted = std::min({limit, format_.frames - position_, kSamplesPerBlock / channels});
    block_.resize(wanted * channels);
    const int64_t count = wanted > 0 ? decoder_->read(block_) : 0;
    position_ += count;
    if (count < wanted && (position_ == 0 || !decoder_->mayEndAt(position_))) {
        throw InputError("{} is truncated or damaged: its audio ends after {:.2f} of {:.2f} s; copy it again",
                         name_, static_cast<double>(position_) / format_.sampleRate, info().seconds);
    }
    if (channels > 1) {
        for (int64_t frame = 0; frame < count; ++frame) {
            const float* first = &block_[frame * channels];
            block_[frame] =
                onlyChannel_ ? first[*onlyChannel_]
                             : std::accumulate(first, first + channels, 0.0F) / static_cast<float>(channels);
        }
    }
    return std::span(block_).first(count);
}

}  // namespace wavtune::speech
