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

/// A container's first sound track, packet by packet.
class Track {
public:
    Track(ByteSource& bytes, std::string_view container) : cursor_{bytes}, container_(container) {}

    bool open() {
        AVFormatContext* file = avformat_alloc_context();
        file->pb = input_.get();
        // An MP4 may refer to other files, which must not be opened.
        file->io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) {
            return AVERROR(EPERM);
        };
        const AVInputFormat* demuxer = av_find_input_format(container_.c_str());
        if (demuxer == nullptr) {
            avformat_free_context(file);
            return false;
        }
        if (avformat_open_input(&file, "", demuxer, nullptr) < 0) {
            return false;
        }
        file_.reset(file);
        if (container_ == "aac" && avformat_find_stream_info(file, nullptr) < 0) {  // It has no header.
            return false;
        }
        for (AVStream* stream : std::span(file->streams, file->nb_streams)) {
            if (stream_ == nullptr && stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO) {
                stream_ = stream;
            } else {
                stream->discard = AVDISCARD_ALL;
            }
        }
        const AVCodec* codec =
            stream_ != nullptr ? avcodec_find_decoder(stream_->codecpar->codec_id) : nullptr;
        if (codec == nullptr) {
            return false;
        }
        codec_.reset(avcodec_alloc_context3(codec));
        codec_->pkt_timebase = stream_->time_base;
        return avcodec_parameters_to_context(codec_.get(), stream_->codecpar) >= 0 &&
               avcodec_open2(codec_.get(), codec, nullptr) >= 0;
    }

    /// Null at the end, or at damage.
    const AVFrame* decodeNext() {
        int status = 0;
        while ((status = avcodec_receive_frame(codec_.get(), frame_.get())) == AVERROR(EAGAIN)) {
            if (avcodec_send_packet(codec_.get(), readPacket() ? packet_.get() : nullptr) < 0) {
                return nullptr;
            }
        }
        return status == 0 ? frame_.get() : nullptr;
    }

    /// SPHERE's packets carry no times.
    bool hasTimes() const { return container_ != "nistsphere"; }

    std::optional<double> startOf(const AVFrame& frame) const {
        const int64_t time = frame.best_effort_timestamp;
        return hasTimes() && time != AV_NOPTS_VALUE ? std::optional(secondsOf(time)) : std::nullopt;
    }

    /// The track's end in seconds, if the header is reliable. Browsers write theirs before the length is
    /// known.
    std::optional<double> statedEnd() const {
        if (stream_->duration > 0 && (!hasTimes() || (container_ == "mov" && stream_->nb_frames > 0))) {
            return secondsOf(std::max<int64_t>(0, stream_->start_time)) + secondsOf(stream_->duration);
        }
        if (container_ == "matroska" && file_->nb_streams == 1 && file_->duration > 0) {
            return static_cast<double>(file_->duration) / AV_TIME_BASE;
        }
        return std::nullopt;
    }

    /// Reads all packets, and decodes none.
    double findEnd() {
        double end = 0;
        while (readPacket()) {
            const double start = packet_->pts != AV_NOPTS_VALUE ? secondsOf(packet_->pts) : end;
            end = std::max(end, start + secondsOf(packet_->duration));
        }
        return end;
    }

    bool jumpToBefore(double seconds) {
        avcodec_flush_buffers(codec_.get());
        return av_seek_frame(file_.get(), stream_->index, std::llround(seconds / av_q2d(stream_->time_base)),
                             AVSEEK_FLAG_BACKWARD) >= 0;
    }

private:
    double secondsOf(int64_t time) const { return static_cast<double>(time) * av_q2d(stream_->time_base); }

    bool readPacket() {
        do {
            av_packet_unref(packet_.get());
            if (av_read_frame(file_.get(), packet_.get()) < 0) {
                return false;
            }
        } while (packet_->stream_index != stream_->index || packet_->size == 0);
        return true;
    }

    ByteCursor cursor_;
    std::string container_;
    Owned<AVIOContext, freeInput> input_{newInput(cursor_)};
    Owned<AVFormatContext, avformat_close_input> file_;
    Owned<AVCodecContext, avcodec_free_context> codec_;
    Owned<AVPacket, av_packet_free> packet_{av_packet_alloc()};
    Owned<AVFrame, av_frame_free> frame_{av_frame_alloc()};
    AVStream* stream_ = nullptr;
};

}  // namespace wavtune::speech
