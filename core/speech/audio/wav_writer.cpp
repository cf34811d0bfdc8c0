#include "core/speech/audio/wav_writer.h"

#include <sndfile.hh>

#include "core/base/error.h"
#include "core/base/format.h"

namespace wavtune::speech {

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
