#include "core/speech/audio/sound_file.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/speech/audio/modules.h"

namespace wavtune::speech {

namespace {

constexpr int kLowestFileRate = 1000;
constexpr int kHighestFileRate = 768000;
constexpr int64_t kSamplesPerBlock = 65536;
constexpr size_t kMaxParts = 100'000;
/// A smaller file is measured again about as fast as its index is looked up.
constexpr int64_t kLeastIndexedBytes = 256 * int64_t{1024};

class PartOfBytes : public ByteSource {
public:
    PartOfBytes(ByteSource& whole, int64_t first, int64_t count)
        : whole_(whole), first_(first), count_(count) {}

    int64_t size() const override { return count_; }

    int64_t read(int64_t offset, std::span<char> bytes) noexcept override {
        return offset >= count_
                   ? 0
                   : whole_.read(first_ + offset, bytes.first(std::min(std::ssize(bytes), count_ - offset)));
    }

private:
    ByteSource& whole_;
    int64_t first_;
    int64_t count_;
};

using SharedParts = std::shared_ptr<const std::vector<AudioPart>>;

/// Many clips are cut from one long recording, and each would otherwise read it from its start.
SharedParts rememberedParts(const AudioAddress& address,
                            const std::function<std::vector<AudioPart>()>& find) {
    constexpr size_t kMostRemembered = 8192;  // about 8 KiB each
    static std::mutex mutex;
    static std::map<std::string, SharedParts> known;

    std::error_code gone;
    const std::string key =
        fmt::format("{}{} {} {}", address.file, address.suffix, fs::file_size(address.file, gone),
                    fs::last_write_time(address.file, gone).time_since_epoch().count());
    std::unique_lock lock(mutex);
    if (const auto found = known.find(key); found != known.end()) {
        return found->second;
    }
    lock.unlock();
    auto parts = std::make_shared<const std::vector<AudioPart>>(find());
    lock.lock();
    if (known.size() >= kMostRemembered) {
        known.erase(known.begin());
    }
    return known[key] = std::move(parts);
}

}  // namespace

SoundFile::SoundFile(const fs::path& path, bool forSeeking)
    : name_(printable(path.native())),
      address_(splitAudioAddress(path.native())),
      bytes_(openAudioBytes(address_)),
      library_(libraryFor(*bytes_, address_)) {
    parts_ = forSeeking && bytes_->size() >= kLeastIndexedBytes
                 ? rememberedParts(address_, [this] { return findParts(true); })
                 : std::make_shared<const std::vector<AudioPart>>(findParts(false));
    const int channels = std::ranges::max(parts(), {}, &AudioPart::channels).channels;
    if (const int64_t channel = address_.channel.value_or(1); channel < 1 || channel > channels) {
        throw InputError("{} has {}, counted from 1, so it has no channel {}", printable(address_.file),
                         countOf(channels, "channel"), channel);
    }
}

bool SoundFile::open(AudioPart& part, bool forSeeking) {
    decoder_.reset();
    partBytes_ = std::make_unique<PartOfBytes>(*bytes_, part.firstByte, part.bytes);
    decoder_ = library_ == AudioLibrary::Mpg123    ? openWithMpg123(*partBytes_, part, forSeeking)
               : library_ == AudioLibrary::Sndfile ? openWithSndfile(*partBytes_, address_, part)
                                                   : mediaReader(name_).open(*partBytes_, part);
    position_ = 0;
    return decoder_ != nullptr;
}

std::vector<AudioPart> SoundFile::findParts(bool forSeeking) {
    std::vector<AudioPart> parts;
    for (AudioPart next; next.firstByte < bytes_->size();) {
        AudioPart part = next;
        part.bytes = library_ == AudioLibrary::Sndfile ? bytesOfOggStream(*bytes_, part.firstByte)
                                                       : bytes_->size() - part.firstByte;
        const bool isOpen = open(part, forSeeking);
        // Tags and junk may follow an MP3. Another Ogg stream that cannot be read would be lost speech.
        if (!isOpen && (parts.empty() || library_ != AudioLibrary::Mpg123)) {
            throw InputError(
                "{} is damaged or truncated, or is not audio; copy it again, or save it as WAV or FLAC",
                name_);
        }
        if (!isOpen || part.bytes == 0) {
            decoder_.reset();
            break;
        }
        if (part.sampleRate < kLowestFileRate || part.sampleRate > kHighestFileRate) {
            throw InputError("{} has a sample rate of {} Hz, outside the limits of {} to {} Hz; resample it",
                             name_, part.sampleRate, kLowestFileRate, kHighestFileRate);
        }
        next.firstByte += part.bytes;
        next.start += std::max(part.playedSeconds, part.seconds());
        if (part.frames <= 0) {
            decoder_.reset();
            continue;
        }
        part_ = parts.size();
        parts.push_back(std::move(part));
        if (parts.size() > kMaxParts) {
            throw InputError("{} is joined from more than {} recordings; convert it to one", name_,
                             kMaxParts);
        }
    }
    if (parts.empty()) {
        throw InputError("{} is empty: it has a header but no samples; copy or record it again", name_);
    }
    return parts;
}

AudioInfo SoundFile::info() const {
    const int channels = std::ranges::max(parts(), {}, &AudioPart::channels).channels;
    return {parts().front().sampleRate, address_.channel ? 1 : channels,
            parts().back().start + parts().back().seconds()};
}

void SoundFile::seek(size_t part, int64_t frame) {
    AudioPart known = parts().at(part);
    const bool isOpen = (decoder_ && part == part_) || open(known, false);
    if (!isOpen || (frame != position_ && !decoder_->seek(frame))) {
        throw InputError("{} is truncated or damaged: its audio cannot be reached at {:.2f} s; copy it again",
                         name_, known.start + static_cast<double>(frame) / known.sampleRate);
    }
    part_ = part;
    position_ = frame;
}

std::span<const float> SoundFile::readMono(int64_t limit) {
    const AudioPart& part = parts()[part_];
    const int64_t wanted = std::min({limit, part.frames - position_, kSamplesPerBlock / part.channels});
    block_.resize(wanted * part.channels);
    const int64_t count = wanted > 0 ? decoder_->read(block_) : 0;
    position_ += count;
    if (count < wanted && !isNearlyWhole(position_, part.frames, part.sampleRate)) {
        throw InputError("{} is truncated or damaged: its audio ends after {:.2f} of {:.2f} s; copy it again",
                         name_, part.start + static_cast<double>(position_) / part.sampleRate,
                         info().seconds);
    }
    if (part.channels > 1) {
        mixDown(count, part.channels);
    }
    return std::span(block_).first(count);
}

void SoundFile::mixDown(int64_t frames, int channels) {
    // A channel that mirrors the first, as a miswired microphone's does, would cancel it. So it is turned
    // over.
    constexpr double kMirrorCorrelation = -0.7;
    constexpr int64_t kSampledFrames = 7;  // one in so many
    std::vector<float> signs(channels, 1);
    energies_.resize(channels);
    products_.resize(channels);
    for (int channel = 0; channel < channels; ++channel) {
        for (int64_t first = 0; first < frames * channels; first += kSampledFrames * channels) {
            const double sample = block_[first + channel];
            energies_[channel] += sample * sample;
            products_[channel] += sample * block_[first];
        }
        signs[channel] =
            products_[channel] < kMirrorCorrelation * std::sqrt(energies_[0] * energies_[channel]) ? -1 : 1;
    }
    const int64_t only = std::min<int64_t>(address_.channel.value_or(0), channels);
    for (int64_t frame = 0; frame < frames; ++frame) {
        const float* first = &block_[frame * channels];
        block_[frame] = only > 0 ? first[only - 1]
                                 : std::inner_product(signs.begin(), signs.end(), first, 0.0F) /
                                       static_cast<float>(channels);
    }
}

}  // namespace wavtune::speech
