// MP4, Matroska and the other containers that phones and browsers record in.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "core/speech/audio/module_interfaces.h"
#include "core/speech/modules/ffmpeg/track.h"

namespace wavtune::speech {
namespace {

/// Containers count an encoder's padding differently, so their lengths are off by a packet or two.
constexpr double kLengthSlackSeconds = 0.15;
/// After a seek, a lossy decoder needs some packets to settle.
constexpr double kPreRollSeconds = 0.5;
constexpr double kLongestSeconds = 1e9;
constexpr int kMaxChannels = 64;

template <class Sample>
void interleave(const AVFrame& frame, double zero, double fullScale, std::vector<float>& samples) {
    const size_t channels = frame.ch_layout.nb_channels;
    const bool isPlanar = av_sample_fmt_is_planar(static_cast<AVSampleFormat>(frame.format)) != 0;
    samples.resize(frame.nb_samples * channels);
    for (size_t i = 0; i < samples.size(); ++i) {
        const auto* plane = reinterpret_cast<const Sample*>(frame.extended_data[isPlanar ? i % channels : 0]);
        samples[i] = static_cast<float>((plane[isPlanar ? i / channels : i] - zero) / fullScale);
    }
}

bool copySamples(const AVFrame& frame, std::vector<float>& samples) {
    switch (av_get_packed_sample_fmt(static_cast<AVSampleFormat>(frame.format))) {
    case AV_SAMPLE_FMT_U8:
        interleave<uint8_t>(frame, 0x1p7, 0x1p7, samples);
        return true;
    case AV_SAMPLE_FMT_S16:
        interleave<int16_t>(frame, 0, 0x1p15, samples);
        return true;
    case AV_SAMPLE_FMT_S32:
        interleave<int32_t>(frame, 0, 0x1p31, samples);
        return true;
    case AV_SAMPLE_FMT_FLT:
        interleave<float>(frame, 0, 1, samples);
        return true;
    case AV_SAMPLE_FMT_DBL:
        interleave<double>(frame, 0, 1, samples);
        return true;
    default:
        return false;
    }
}

class FfmpegDecoder : public AudioDecoder {
public:
    FfmpegDecoder(ByteSource& bytes, const char* container) : bytes_(bytes), container_(container) {}

    /// The rate is that of the first decoded frame, as HE-AAC's header gives half of it.
    bool open() {
        if (!rewind()) {
            return false;
        }
        std::optional<double> end = track_->statedEnd();
        if (Track again(bytes_, container_); !end && again.open()) {
            end = again.findEnd();
        }
        format_.frames = framesUntil(end.value_or(0));
        return true;
    }

    Format format() const override { return format_; }

    bool seek(int64_t frame) override {
        const double preRollStart = static_cast<double>(frame) / format_.sampleRate - kPreRollSeconds;
        const bool jumps = track_->hasTimes() && preRollStart > kPreRollSeconds;
        if ((jumps && !jumpToBefore(origin_ + preRollStart)) || blockStart_ > frame) {
            if (!rewind()) {
                return false;
            }
        }
        return skipTo(frame);
    }

    int64_t read(std::span<float> interleaved) override {
        size_t filled = 0;
        while (filled < interleaved.size() && (used_ < block_.size() || advance())) {
            const size_t count = std::min(interleaved.size() - filled, block_.size() - used_);
            std::memcpy(interleaved.data() + filled, block_.data() + used_, count * sizeof(float));
            filled += count;
            used_ += count;
        }
        return static_cast<int64_t>(filled) / format_.channels;
    }

    bool mayEndAt(int64_t frame) const override {
        return static_cast<double>(format_.frames - frame) <= kLengthSlackSeconds * format_.sampleRate;
    }

private:
    int64_t blockEnd() const { return blockStart_ + std::ssize(block_) / format_.channels; }

    int64_t framesUntil(double seconds) const {
        return std::llround(std::clamp(seconds - origin_, 0.0, kLongestSeconds) * format_.sampleRate);
    }

    bool rewind() {
        track_.emplace(bytes_, container_);
        const AVFrame* first = track_->open() ? track_->decodeNext() : nullptr;
        if (first == nullptr || first->ch_layout.nb_channels < 1 ||
            first->ch_layout.nb_channels > kMaxChannels) {
            return false;
        }
        format_.sampleRate = first->sample_rate;
        format_.channels = first->ch_layout.nb_channels;
        // What lies before time 0 is the encoder's delay, which FFmpeg leaves in a fragmented MP4.
        const double start = std::max(track_->startOf(*first).value_or(0), -kLongestSeconds);
        origin_ = std::max(start, 0.0);
        return take(first, std::llround((start - origin_) * format_.sampleRate)) && skipTo(0);
    }

    bool skipTo(int64_t frame) {
        while (blockEnd() <= frame) {
            if (!advance()) {
                return mayEndAt(blockEnd());
            }
        }
        used_ = (frame - blockStart_) * format_.channels;
        return true;
    }

    bool jumpToBefore(double seconds) {
        const AVFrame* frame = track_->jumpToBefore(seconds) ? track_->decodeNext() : nullptr;
        const std::optional<double> start = frame != nullptr ? track_->startOf(*frame) : std::nullopt;
        return start && take(frame, framesUntil(*start));
    }

    bool advance() { return take(track_->decodeNext(), blockEnd()); }

    bool take(const AVFrame* frame, int64_t start) {
        blockStart_ = start;
        block_.clear();
        used_ = 0;
        return frame != nullptr && frame->sample_rate == format_.sampleRate &&
               frame->ch_layout.nb_channels == format_.channels && copySamples(*frame, block_);
    }

    ByteSource& bytes_;
    std::string container_;
    std::optional<Track> track_;
    Format format_;
    double origin_ = 0;  ///< the time of the first sample, in seconds
    std::vector<float> block_;
    int64_t blockStart_ = 0;  ///< in frames
    size_t used_ = 0;         ///< samples of `block_`
};

class FfmpegReader : public MediaReader {
public:
    FfmpegReader() { av_log_set_level(AV_LOG_QUIET); }

    std::unique_ptr<AudioDecoder> open(ByteSource& bytes, const char* container) override {
        auto decoder = std::make_unique<FfmpegDecoder>(bytes, container);
        return decoder->open() ? std::move(decoder) : nullptr;
    }
};

}  // namespace
}  // namespace wavtune::speech

wavtune::speech::MediaReader* wavtuneMediaReader() {
    static wavtune::speech::FfmpegReader reader;
    return &reader;
}
