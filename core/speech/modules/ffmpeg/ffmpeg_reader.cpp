// Whatever phones, browsers, cameras and pipes write, and libsndfile and mpg123 do not read.

#include <algorithm>
#include <cstring>
#include <vector>

extern "C" {
#include <libswresample/swresample.h>
}

#include "core/speech/audio/module_interfaces.h"
#include "core/speech/modules/ffmpeg/track.h"

namespace wavtune::speech {

namespace {

/// After a seek, a lossy decoder needs some packets to settle.
constexpr double kPreRollSeconds = 0.5;
/// Containers round their times. A longer gap is a dropout, or a film's silent start.
constexpr double kShortestGapSeconds = 0.05;
constexpr double kLongestSeconds = 1e9;
constexpr int kMaxChannels = 64;

class FfmpegDecoder : public AudioDecoder {
public:
    explicit FfmpegDecoder(ByteSource& bytes) : bytes_(bytes) {}

    bool open(AudioPart& part) {
        if (!rewind()) {
            return false;
        }
        part.sampleRate = sampleRate_;
        part.channels = channels_;
        const bool isOpen = part.frames > 0 || measure(part);
        frames_ = part.frames;
        canJump_ = !part.hasTimeJumps;
        return isOpen;
    }

    bool seek(int64_t frame) override {
        if (frame < position_ && !rewind()) {
            return false;
        }
        const double preRollStart = static_cast<double>(frame) / sampleRate_ - kPreRollSeconds;
        if (hasTimes_ && preRollStart > static_cast<double>(blockEnd()) / sampleRate_ + kPreRollSeconds &&
            !skipToBefore(origin_ + preRollStart, frame)) {
            return false;
        }
        while (blockEnd() <= frame && advance()) {
        }
        position_ = frame;
        return blockEnd() > frame || isNearlyWhole(blockEnd(), frames_, sampleRate_);
    }

    int64_t read(std::span<float> interleaved) override {
        const int64_t first = position_;
        const int64_t end = first + std::ssize(interleaved) / channels_;
        while (position_ < end && (position_ < blockEnd() || advance())) {
            float* into = interleaved.data() + (position_ - first) * channels_;
            const bool isGap = position_ < blockStart_;
            const int64_t count =
                std::max<int64_t>(0, std::min(end, isGap ? blockStart_ : blockEnd()) - position_);
            if (isGap) {
                std::fill_n(into, count * channels_, 0.0F);
            } else if (count > 0) {
                std::copy_n(
                    reinterpret_cast<const float*>(block_->data[0]) + (position_ - blockStart_) * channels_,
                    count * channels_, into);
            }
            position_ += count;
        }
        return position_ - first;
    }

private:
    int64_t blockEnd() const { return blockStart_ + block_->nb_samples; }

    int64_t framesUntil(double seconds) const {
        return std::llround(std::clamp(seconds - origin_, -kLongestSeconds, kLongestSeconds) * sampleRate_);
    }

    /// The format is that of the first decoded frame, as HE-AAC's header gives half the rate.
    bool rewind() {
        track_ = std::make_unique<Track>(bytes_);
        const AVFrame* first = track_->open() ? track_->decodeNext() : nullptr;
        if (first == nullptr || first->ch_layout.nb_channels < 1 ||
            first->ch_layout.nb_channels > kMaxChannels) {
            return false;
        }
        sampleRate_ = first->sample_rate;
        channels_ = first->ch_layout.nb_channels;
        hasTimes_ = track_->startOf(*first).has_value();
        // What lies before time 0 is the encoder's delay, which FFmpeg leaves in a fragmented MP4.
        const double start = track_->startOf(*first).value_or(0);
        const double picture = std::max(track_->firstPicture().value_or(start), 0.0);
        origin_ = picture < start - kShortestGapSeconds ? picture : std::max(start, 0.0);
        position_ = 0;
        return take(first, framesUntil(start));
    }

    bool measure(AudioPart& part) {
        std::optional<double> end = track_->statedEnd();
        if (end) {
            part.frames = std::max<int64_t>(0, framesUntil(*end));
            return true;
        }
        end = hasTimes_ ? track_->findEnd() : std::nullopt;
        part.hasTimeJumps = track_->hasJumped();
        if (!end && !rewind()) {
            return false;
        }
        while (!end && advance()) {
        }
        part.frames = std::max<int64_t>(0, end ? framesUntil(*end) : blockEnd());
        return rewind();
    }

    /// Leaves a block that starts at or before `frame`, unless that lies in a gap.
    bool skipToBefore(double seconds, int64_t frame) {
        const auto takeNext = [this] {
            const AVFrame* next = track_->decodeNext();
            const std::optional<double> start = next != nullptr ? track_->startOf(*next) : std::nullopt;
            return start && take(next, framesUntil(*start));
        };
        if (canJump_ && track_->jumpToBefore(seconds) && takeNext() && blockStart_ <= frame) {
            return true;
        }
        if (!rewind()) {
            return false;
        }
        track_->passOverPackets(seconds);
        return takeNext();
    }

    bool advance() {
        const AVFrame* frame = track_->decodeNext();
        const std::optional<double> start = frame != nullptr ? track_->startOf(*frame) : std::nullopt;
        const bool followsGap = start && static_cast<double>(framesUntil(*start) - blockEnd()) >
                                             kShortestGapSeconds * sampleRate_;
        return take(frame, followsGap ? framesUntil(*start) : blockEnd());
    }

    /// A broadcast may change its rate or channels on the way, and is converted to the first ones.
    bool take(const AVFrame* frame, int64_t start) {
        blockStart_ = start;
        av_frame_unref(block_.get());
        if (frame == nullptr) {
            return false;
        }
        const Owned<AVFrame, av_frame_free> input(av_frame_clone(frame));
        if (frame->ch_layout.nb_channels == channels_ || frame->ch_layout.order != AV_CHANNEL_ORDER_NATIVE) {
            av_channel_layout_uninit(&input->ch_layout);  // so that no channel is mixed into another
            av_channel_layout_default(&input->ch_layout, frame->ch_layout.nb_channels);
        }
        block_->format = AV_SAMPLE_FMT_FLT;
        block_->sample_rate = sampleRate_;
        av_channel_layout_default(&block_->ch_layout, channels_);
        if (swr_convert_frame(converter_.get(), block_.get(), input.get()) >= 0) {
            return true;
        }
        swr_close(converter_.get());
        return swr_convert_frame(converter_.get(), block_.get(), input.get()) >= 0;
    }

    ByteSource& bytes_;
    std::unique_ptr<Track> track_;
    Owned<SwrContext, swr_free> converter_{swr_alloc()};
    int sampleRate_ = 0;
    int channels_ = 0;
    int64_t frames_ = 0;
    bool hasTimes_ = false;
    bool canJump_ = true;
    double origin_ = 0;  ///< the file's time, in seconds, that a player shows as 0
    Owned<AVFrame, av_frame_free> block_{av_frame_alloc()};  ///< interleaved floats
    // In frames from the origin.
    int64_t blockStart_ = 0;
    int64_t position_ = 0;
};

class FfmpegReader : public MediaReader {
public:
    FfmpegReader() { av_log_set_level(AV_LOG_QUIET); }

    std::unique_ptr<AudioDecoder> open(ByteSource& bytes, AudioPart& part) override {
        auto decoder = std::make_unique<FfmpegDecoder>(bytes);
        return decoder->open(part) ? std::move(decoder) : nullptr;
    }
};

}  // namespace

}  // namespace wavtune::speech

wavtune::speech::MediaReader* wavtuneMediaReader() {
    static wavtune::speech::FfmpegReader reader;
    return &reader;
}
