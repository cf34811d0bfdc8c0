#include "ui/audio/sound_output.h"

#include <algorithm>
#include <stdexcept>

#include <SoundTouch.h>
#include <soxr.h>

#include "core/speech/audio/audio.h"
#include "ui/audio/sound_system.h"

namespace wavtune {
namespace {

/// Runs on the audio thread: no locks, no allocation.
int deliverSamples(const void* /*input*/, void* output, unsigned long frames,
                   const PaStreamCallbackTimeInfo* /*time*/, PaStreamCallbackFlags /*flags*/, void* context) {
    auto& playback = *static_cast<Playback*>(context);
    const size_t wanted = frames * playback.format.channels;
    const size_t first = playback.delivered;
    const size_t count = std::min(wanted, playback.samples.size() - first);
    float* rest = std::copy_n(playback.samples.data() + first, count, static_cast<float*>(output));
    std::fill_n(rest, wanted - count, 0.0F);
    playback.delivered = first + count;
    return count == 0 ? paComplete : paContinue;
}

void markPlaybackOver(void* context) {
    static_cast<Playback*>(context)->isOver = true;
}

}  // namespace

std::optional<SoundFormat> chooseSoundFormat(int deviceRate,
                                             const std::function<bool(SoundFormat)>& accepts) {
    for (const int rate : {speech::kSampleRate, deviceRate, 48000, 44100}) {
        for (const int channels : {1, 2}) {
            if (accepts({rate, channels})) {
                return SoundFormat{rate, channels};
            }
        }
    }
    return std::nullopt;
}

std::vector<float> convertForDevice(std::span<const float> samples, SoundFormat format) {
    std::vector<float> resampled;
    if (format.sampleRate != speech::kSampleRate && !samples.empty()) {
        resampled.resize(samples.size() * format.sampleRate / speech::kSampleRate + 1);
        size_t made = 0;
        if (const soxr_error_t error =
                soxr_oneshot(speech::kSampleRate, format.sampleRate, 1, samples.data(), samples.size(),
                             nullptr, resampled.data(), resampled.size(), &made, nullptr, nullptr, nullptr)) {
            throw std::runtime_error(error);
        }
        samples = std::span(resampled).first(made);
    }
    std::vector<float> interleaved;
    interleaved.reserve(samples.size() * format.channels);
    for (const float sample : samples) {
        interleaved.insert(interleaved.end(), format.channels, sample);
    }
    return interleaved;
}

std::vector<float> changeSpeed(std::span<const float> samples, double speed) {
    if (speed == 1) {
        return {samples.begin(), samples.end()};
    }
    soundtouch::SoundTouch stretcher;
    stretcher.setSampleRate(speech::kSampleRate);
    stretcher.setChannels(1);
    stretcher.setTempo(speed);
    // SoundTouch's defaults suit music. Its long sequences make speech echo.
    stretcher.setSetting(SETTING_SEQUENCE_MS, 40);
    stretcher.setSetting(SETTING_SEEKWINDOW_MS, 15);
    stretcher.setSetting(SETTING_OVERLAP_MS, 8);
    std::vector<float> stretched;
    const auto collect = [&] {
        const uint ready = stretcher.numSamples();
        stretched.resize(stretched.size() + ready);
        stretcher.receiveSamples(stretched.data() + stretched.size() - ready, ready);
    };
    for (size_t first = 0; first < samples.size(); first += speech::kSampleRate) {
        stretcher.putSamples(&samples[first], std::min<size_t>(speech::kSampleRate, samples.size() - first));
        collect();
    }
    stretcher.flush();
    collect();
    return stretched;
}

double Playback::secondsPlayed() const {
    return std::max(0.0, static_cast<double>(delivered) / format.channels / format.sampleRate - latency);
}

SoundOutput::SoundOutput() {
    SoundSystem::shared().addUser();
}

SoundOutput::~SoundOutput() {
    stop();
    SoundSystem::shared().removeUser();
}

std::vector<std::string> SoundOutput::deviceNames(bool looksAgain) {
    return SoundSystem::shared().deviceNames(SoundDirection::Out, looksAgain);
}

std::shared_ptr<const Playback> SoundOutput::play(std::span<const float> samples,
                                                  const std::string& deviceName) {
    stop();
    SoundSystem& system = SoundSystem::shared();
    const std::scoped_lock lock(system.mutex);
    const auto [parameters, format] = system.choose(SoundDirection::Out, deviceName);
    playback_ = std::make_shared<Playback>();
    playback_->format = format;
    playback_->samples = convertForDevice(samples, format);
    checkPortAudio(Pa_OpenStream(&stream_, nullptr, &parameters, format.sampleRate,
                                 paFramesPerBufferUnspecified, paDitherOff, deliverSamples, playback_.get()));
    ++system.openStreams;
    playback_->latency = Pa_GetStreamInfo(stream_)->outputLatency;
    checkPortAudio(Pa_SetStreamFinishedCallback(stream_, markPlaybackOver));
    checkPortAudio(Pa_StartStream(stream_));
    return playback_;
}

void SoundOutput::stop() {
    if (stream_ != nullptr) {
        SoundSystem& system = SoundSystem::shared();
        const std::scoped_lock lock(system.mutex);
        Pa_CloseStream(stream_);
        --system.openStreams;
        stream_ = nullptr;
    }
    playback_.reset();
}

}  // namespace wavtune
