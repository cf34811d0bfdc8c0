#include "core/audio/sound_file.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include <fcntl.h>

#include "core/audio/mp3.h"
#include "core/base/error.h"
#include "core/base/wording.h"

namespace wavtune {
namespace {

constexpr int kLowestFileRate = 1000;
constexpr int kHighestFileRate = 768000;
constexpr int64_t kSamplesPerBlock = 65536;

void requireFileWithContent(const fs::path& path) {
    openFile(path, O_RDONLY | O_NONBLOCK);
    if (!fs::is_regular_file(path)) {
        throw InputError("cannot read {}: it is not a file", printable(path.native()));
    }
    if (fs::file_size(path) == 0) {
        throw InputError("{} is empty (0 bytes); copy or record it again", printable(path.native()));
    }
}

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
int64_t declaredFrames(SndfileHandle& handle, const fs::path& path) {
    const auto numberAfter = [](const std::string& text, std::string_view label) -> int64_t {
        const size_t found = text.find(label);
        return found == std::string::npos ? 0 : std::strtoll(&text[found + label.size()], nullptr, 10);
    };
    switch (handle.format() & SF_FORMAT_TYPEMASK) {
    case SF_FORMAT_NIST:
        return numberAfter(readAt(openFile(path, O_RDONLY), 0, 1024), "sample_count -i ");
    case SF_FORMAT_RF64:
        return numberAfter(openingLog(handle), " Frames    : ");
    default:
        return 0;
    }
}

}  // namespace

SoundFile::SoundFile(const fs::path& path) : path_(path) {
    requireFileWithContent(path);
    const std::string name = printable(path.native());
    handle_ = SndfileHandle(fs::absolute(path).c_str());
    if (handle_.rawHandle() == nullptr) {
        throw InputError("{} is damaged or is not audio; save it as WAV, FLAC, MP3 or Ogg", name);
    }
    if (handle_.samplerate() < kLowestFileRate || handle_.samplerate() > kHighestFileRate) {
        throw InputError("{} has a sample rate of {} Hz, outside the limits of {} to {} Hz; resample it",
                         name, handle_.samplerate(), kLowestFileRate, kHighestFileRate);
    }
    if (declaresMoreThanItHolds(handle_) || declaredFrames(handle_, path) > handle_.frames()) {
        throw InputError("{} is truncated: it is shorter than its header says; copy it again", name);
    }
    frames_ = handle_.frames();
    if (frames_ == SF_COUNT_MAX) {
        throw InputError(
            "{} does not state its length: it is truncated or was saved from a stream; "
            "copy or convert it again",
            name);
    }
    if (frames_ <= 0) {
        throw InputError("{} is empty: it has a header but no samples; copy or record it again", name);
    }
}

AudioInfo SoundFile::info() const {
    return {handle_.samplerate(), handle_.channels(), static_cast<double>(frames_) / handle_.samplerate()};
}

void SoundFile::seek(int64_t frame) {
    if (frame != position_ && handle_.seek(frame, SEEK_SET) != frame) {
        throw InputError("{} is truncated or damaged: its audio cannot be reached at {:.2f} s; copy it again",
                         printable(path_.native()), static_cast<double>(frame) / handle_.samplerate());
    }
    position_ = frame;
}

std::span<const float> SoundFile::readMono(int64_t limit) {
    const int channels = handle_.channels();
    const int64_t wanted = std::min({limit, frames_ - position_, kSamplesPerBlock / channels});
    block_.resize(wanted * channels);
    const int64_t count = wanted > 0 ? handle_.readf(block_.data(), wanted) : 0;
    position_ += count;
    if (count < wanted && (position_ == 0 || !lengthIsEstimated())) {
        throw InputError("{} is truncated or damaged: its audio ends after {:.2f} of {:.2f} s; copy it again",
                         printable(path_.native()), static_cast<double>(position_) / handle_.samplerate(),
                         info().seconds);
    }
    if (channels > 1) {
        for (int64_t frame = 0; frame < count; ++frame) {
            const float* first = &block_[frame * channels];
            block_[frame] = std::accumulate(first, first + channels, 0.0F) / static_cast<float>(channels);
        }
    }
    return std::span(block_).first(count);
}

bool SoundFile::lengthIsEstimated() const {
    return (handle_.format() & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG && !mp3StatesItsLength(path_);
}

}  // namespace wavtune
