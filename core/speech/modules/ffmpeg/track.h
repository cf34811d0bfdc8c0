#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <string_view>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include "core/speech/audio/audio_decoder.h"

namespace wavtune::speech {

template <class T, void (*Free)(T**)>
struct FreeWith {
    void operator()(T* object) const { Free(&object); }
};
template <class T, void (*Free)(T**)>
using Owned = std::unique_ptr<T, FreeWith<T, Free>>;

inline void freeInput(AVIOContext** input) {
    av_freep(&(*input)->buffer);
    avio_context_free(input);
}

inline AVIOContext* newInput(ByteCursor& cursor) {
    constexpr int kBufferBytes = 32768;
    const auto read = [](void* self, uint8_t* into, int count) {
        const int64_t filled = static_cast<ByteCursor*>(self)->read(into, count);
        return filled > 0 ? static_cast<int>(filled) : AVERROR_EOF;
    };
    const auto seek = [](void* self, int64_t offset, int whence) {
        auto* place = static_cast<ByteCursor*>(self);
        return (whence & AVSEEK_SIZE) != 0 ? place->source.size()
                                           : place->seek(offset, whence & ~AVSEEK_FORCE);
    };
    return avio_alloc_context(static_cast<uint8_t*>(av_malloc(kBufferBytes)), kBufferBytes, 0, &cursor, read,
                              nullptr, seek);
}

/// A container's first sound track, packet by packet. Its times never run backward.
class Track {
public:
    explicit Track(ByteSource& bytes) : cursor_{bytes} {}

    bool open() {
        const AVInputFormat* demuxer = nullptr;
        // A lower score is a guess that any bytes may earn.
        if (av_probe_input_buffer2(input_.get(), &demuxer, "", nullptr, 0, 0) < AVPROBE_SCORE_RETRY) {
            return false;
        }
        AVFormatContext* file = avformat_alloc_context();
        file->pb = input_.get();
        // Playlists and MP4 may refer to other files and to URLs, which must not be opened.
        file->io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) {
            return AVERROR(EPERM);
        };
        file->protocol_whitelist = av_strdup("none");
        if (avformat_open_input(&file, "", demuxer, nullptr) < 0) {
            return false;
        }
        file_.reset(file);
        // This decodes pictures, so it is left out where the header is enough.
        if (!is("mov") && !is("matroska") && !is("nistsphere") &&
            avformat_find_stream_info(file, nullptr) < 0) {
            return false;
        }
        const std::span streams(file->streams, file->nb_streams);
        const auto sound = std::ranges::find_if(streams, [](const AVStream* stream) {
            return stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO &&
                   avcodec_find_decoder(stream->codecpar->codec_id) != nullptr;
        });
        if (sound == streams.end()) {
            return false;
        }
        stream_ = *sound;
        awaitsPicture_ = std::ranges::any_of(streams, isFilm);
        discardOtherStreams();
        const AVCodec* codec = avcodec_find_decoder(stream_->codecpar->codec_id);
        codec_.reset(avcodec_alloc_context3(codec));
        codec_->pkt_timebase = stream_->time_base;
        return avcodec_parameters_to_context(codec_.get(), stream_->codecpar) >= 0 &&
               avcodec_open2(codec_.get(), codec, nullptr) >= 0;
    }

    /// Null at the end, or at lasting damage. As a player does, it passes over a few bad packets.
    const AVFrame* decodeNext() {
        constexpr int kMostBadPackets = 16;
        for (int bad = 0; bad <= kMostBadPackets;) {
            int status = avcodec_receive_frame(codec_.get(), frame_.get());
            if (status == 0 || status == AVERROR_EOF) {
                return status == 0 ? frame_.get() : nullptr;
            }
            if (status == AVERROR(EAGAIN)) {
                status = avcodec_send_packet(codec_.get(), readPacket() ? packet_.get() : nullptr);
            }
            bad += status < 0 ? 1 : 0;
        }
        return nullptr;
    }

    std::optional<double> startOf(const AVFrame& frame) const {
        const int64_t time = frame.best_effort_timestamp;
        return !is("nistsphere") && time != AV_NOPTS_VALUE ? std::optional(secondsOf(time)) : std::nullopt;
    }

    /// The time of a film's first picture, once a frame has been decoded; empty if that comes later or never.
    std::optional<double> firstPicture() const { return firstPicture_; }

    /// The track's end in seconds, if the header is reliable. Browsers write theirs before the length is
    /// known.
    std::optional<double> statedEnd() const {
        if (stream_->duration > 0 && (is("nistsphere") || (is("mov") && stream_->nb_frames > 0))) {
            return secondsOf(std::max<int64_t>(0, stream_->start_time)) + secondsOf(stream_->duration);
        }
        if (is("matroska") && file_->nb_streams == 1 && file_->duration > 0) {
            return static_cast<double>(file_->duration) / AV_TIME_BASE;
        }
        return std::nullopt;
    }

    /// Reads all packets, and decodes none. Empty if they do not say how long they are.
    std::optional<double> findEnd() {
        bool hasLength = false;
        while (readPacket()) {
            hasLength = packet_->pts != AV_NOPTS_VALUE && packet_->duration > 0;
        }
        return hasLength ? std::optional(secondsOf(next_.value_or(0))) : std::nullopt;
    }

    /// Whether the file's own times have jumped so far, as where two recordings were joined.
    bool hasJumped() const { return hasJumped_; }

    /// By the file's own times.
    bool jumpToBefore(double seconds) {
        avcodec_flush_buffers(codec_.get());
        next_.reset();
        return av_seek_frame(file_.get(), stream_->index, ticksOf(seconds), AVSEEK_FLAG_BACKWARD) >= 0;
    }

    /// Reads on to that time without decoding.
    void passOverPackets(double seconds) {
        avcodec_flush_buffers(codec_.get());
        while (next_ < ticksOf(seconds) && readPacket()) {
        }
    }

private:
    static bool isFilm(const AVStream* stream) {
        return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
               (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
    }

    bool is(std::string_view container) const {
        return std::string_view(file_->iformat->name).starts_with(container);
    }
    double secondsOf(int64_t time) const { return static_cast<double>(time) * av_q2d(stream_->time_base); }
    int64_t ticksOf(double seconds) const { return std::llround(seconds / av_q2d(stream_->time_base)); }

    void discardOtherStreams() {
        for (AVStream* stream : std::span(file_->streams, file_->nb_streams)) {
            if (stream != stream_ && !(awaitsPicture_ && isFilm(stream))) {
                stream->discard = AVDISCARD_ALL;
            }
        }
    }

    bool readPacket() {
        do {
            av_packet_unref(packet_.get());
            if (av_read_frame(file_.get(), packet_.get()) < 0) {
                return false;
            }
            const AVStream* stream = file_->streams[packet_->stream_index];
            if (awaitsPicture_ && isFilm(stream)) {
                const int64_t time = packet_->pts != AV_NOPTS_VALUE ? packet_->pts : packet_->dts;
                firstPicture_ =
                    time != AV_NOPTS_VALUE ? static_cast<double>(time) * av_q2d(stream->time_base) : 0;
                awaitsPicture_ = false;
                discardOtherStreams();
            }
        } while (packet_->stream_index != stream_->index || packet_->size == 0);
        keepTimeRunning();
        return true;
    }

    /// Goes on from the last packet where the times start again, or leap in a container that allows that.
    void keepTimeRunning() {
        constexpr double kLongestOverlap = 0.5;
        constexpr double kLongestGap = 10;
        constexpr double kLatestTicks = 1e17;
        if (packet_->pts == AV_NOPTS_VALUE || std::abs(static_cast<double>(packet_->pts)) > kLatestTicks) {
            packet_->pts = next_.value_or(AV_NOPTS_VALUE);
        } else {
            packet_->pts += shift_;
            const int64_t gap = packet_->pts - next_.value_or(packet_->pts);
            const bool mayLeap = (file_->iformat->flags & AVFMT_TS_DISCONT) != 0;
            if (secondsOf(gap) < -kLongestOverlap || (mayLeap && secondsOf(gap) > kLongestGap)) {
                shift_ -= gap;
                packet_->pts -= gap;
                hasJumped_ = true;
            }
        }
        packet_->dts = packet_->pts;
        if (packet_->pts != AV_NOPTS_VALUE) {
            next_ = packet_->pts + std::clamp<int64_t>(packet_->duration, 0, INT32_MAX);
        }
    }

    ByteCursor cursor_;
    Owned<AVIOContext, freeInput> input_{newInput(cursor_)};
    Owned<AVFormatContext, avformat_close_input> file_;
    Owned<AVCodecContext, avcodec_free_context> codec_;
    Owned<AVPacket, av_packet_free> packet_{av_packet_alloc()};
    Owned<AVFrame, av_frame_free> frame_{av_frame_alloc()};
    AVStream* stream_ = nullptr;
    bool awaitsPicture_ = false;
    std::optional<double> firstPicture_;
    // In the stream's time base.
    std::optional<int64_t> next_;  ///< where the last packet ended
    int64_t shift_ = 0;
    bool hasJumped_ = false;
};

}  // namespace wavtune::speech
