#include "core/speech/audio/audio.h"

#include <algorithm>
#include <cmath>

#include <sndfile.hh>
#include <soxr.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/speech/audio/sound_file.h"

namespace wavtune::speech {
namespace {

/// Collects blocks of mono samples at kSampleRate, so that a long file is never held at its own rate.
class Resampler {
public:
    explicit Resampler(int inputRate) : inputRate_(inputRate) {
        if (inputRate != kSampleRate) {
            soxr_error_t error = nullptr;
            const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
            soxr_.reset(soxr_create(inputRate, kSampleRate, 1, &error, nullptr, &quality, nullptr));
            requireSuccess(error);
        }
    }

    void append(std::span<const float> block) {
        inputCount_ += std::ssize(block);
        if (soxr_) {
            process(block.data(), block.size());
        } else {
            output_.insert(output_.end(), block.begin(), block.end());
        }
    }

    std::vector<float> finish() {
        if (soxr_) {
            process(nullptr, 0);
            output_.resize(exactLength());
        }
        return std::move(output_);
    }

private:
    static void requireSuccess(soxr_error_t error) {
        if (error != nullptr) {
            throw std::runtime_error(fmt::format("cannot resample: {}", error));
        }
    }

    int64_t exactLength() const { return (inputCount_ * kSampleRate + inputRate_ / 2) / inputRate_; }

    /// A null `input` drains the filter.
    void process(const float* input, size_t count) {
        const size_t before = output_.size();
        output_.resize(exactLength() + 1);
        size_t written = 0;
        requireSuccess(soxr_process(soxr_.get(), input, count, nullptr, output_.data() + before,
                                    output_.size() - before, &written));
        output_.resize(before + written);
    }

    int inputRate_;
    int64_t inputCount_ = 0;
    std::unique_ptr<soxr, decltype(&soxr_delete)> soxr_{nullptr, soxr_delete};
    std::vector<float> output_;
};

/// Up to `frames` of the part at which `file` stands.
std::vector<float> resampleNext(SoundFile& file, const AudioPart& part, int64_t frames) {
    Resampler resampler(part.sampleRate);
    while (frames > 0) {
        const std::span<const float> block = file.readMono(frames);
        if (block.empty()) {
            break;
        }
        resampler.append(block);
        frames -= std::ssize(block);
    }
    return resampler.finish();
}

}  // namespace

AudioInfo probeAudio(const fs::path& path) {
    return SoundFile(path).info();
}

double segmentSeconds(const fs::path& path, double fileSeconds, double offset,
                      std::optional<double> duration) {
    const double seconds = duration.value_or(fileSeconds - offset);
    const bool inside = offset >= 0 && offset < fileSeconds && seconds > 0 &&
                        offset + seconds <= fileSeconds + kSegmentSlackSeconds;
    if (!inside) {
        throw InputError(
            "{} lasts {:.2f} s, so it has no part from {:.6g} to {:.6g} s; check the times, which are in "
            "seconds",
            printable(path.native()), fileSeconds, offset, offset + seconds);
    }
    return std::min(seconds, fileSeconds - offset);
}

std::vector<float> decodeAudio(const fs::path& path, double offset, std::optional<double> duration) {
    SoundFile file(path, /*forSeeking=*/offset > 0);
    const AudioInfo info = file.info();
    const double seconds = segmentSeconds(path, info.seconds, offset, duration);
    if (seconds > kMaxDecodedSeconds) {
        throw InputError("{} lasts {:.1f} h, past the limit of {} h; cut it into shorter files",
                         printable(path.native()), seconds / 3600, kMaxDecodedSeconds / 3600);
    }
    const double end = duration ? offset + seconds : INFINITY;
    std::vector<float> samples;
    for (size_t index = 0; index < file.parts().size(); ++index) {
        const AudioPart& part = file.parts()[index];
        const double from = std::max(offset, part.start);
        if (from >= std::min(end, part.start + part.seconds())) {
            continue;
        }
        file.seek(index, std::llround((from - part.start) * part.sampleRate));
        std::vector<float> own = resampleNext(
            file, part, duration ? std::llround((seconds - (from - offset)) * part.sampleRate) : part.frames);
        if (from == offset) {
            samples = std::move(own);
        } else {
            samples.resize(std::llround((from - offset) * kSampleRate));
            samples.insert(samples.end(), own.begin(), own.end());
        }
    }
    if (duration && file.parts().size() > 1) {  // It may end in the silence between two parts.
        samples.resize(std::llround(seconds * kSampleRate));
    }
    if (samples.empty()) {
        throw InputError("{} has no samples from {:.6g} to {:.6g} s; use a longer clip",
                         printable(path.native()), offset, offset + seconds);
    }
    if (!std::ranges::all_of(samples, [](float sample) { return std::isfinite(sample); })) {
        throw InputError("{} holds samples that are not finite (NaN or infinity); export it again",
                         printable(path.native()));
    }
    return samples;
}

WavWriter::WavWriter(fs::path path, int sampleRate, int channels) : path_(std::move(path)) {
    std::error_code toldBelow;
    fs::create_directories(path_.parent_path(), toldBelow);
    handle_ = std::make_unique<SndfileHandle>(path_.c_str(), SFM_WRITE, SF_FORMAT_WAV | SF_FORMAT_PCM_16,
                                              channels, sampleRate);
    if (handle_->rawHandle() == nullptr) {
        throw InputError("cannot write {}: {}", printable(path_.native()), handle_->strError());
    }
    handle_->command(SFC_SET_CLIPPING, nullptr, SF_TRUE);
    handle_->command(SFC_SET_UPDATE_HEADER_AUTO, nullptr, SF_TRUE);
}

WavWriter::~WavWriter() = default;

void WavWriter::append(std::span<const float> samples) {
    constexpr int64_t kMostSamples = (4096 - 1) * kMiB / 2;  // WAV counts its bytes in 32 bits.
    written_ += std::ssize(samples);
    if (written_ > kMostSamples) {
        throw std::runtime_error(printable(path_.native()) + " has reached WAV's limit of 4 GiB");
    }
    if (handle_->write(samples.data(), std::ssize(samples)) != std::ssize(samples)) {
        throw std::runtime_error(
            fmt::format("cannot write {}: {}", printable(path_.native()), handle_->strError()));
    }
}

}  // namespace wavtune::speech
