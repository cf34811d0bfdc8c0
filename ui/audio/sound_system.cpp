#include "ui/audio/sound_system.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <dlfcn.h>

namespace wavtune {
namespace {

/// While PortAudio looks for devices, ALSA and JACK print dozens of lines about those that are absent.
void silenceDeviceProbing() {
    using AlsaHandler = void (*)(const char*, int, const char*, int, const char*, ...);
    using JackHandler = void (*)(const char*);
    struct Quiet {
        static void alsa(const char*, int, const char*, int, const char*, ...) {}
        static void jack(const char*) {}
    };
    if (void* setter = dlsym(RTLD_DEFAULT, "snd_lib_error_set_handler")) {
        reinterpret_cast<int (*)(AlsaHandler)>(setter)(Quiet::alsa);
    }
    if (void* setter = dlsym(RTLD_DEFAULT, "jack_set_error_function")) {
        reinterpret_cast<void (*)(JackHandler)>(setter)(Quiet::jack);
    }
}

}  // namespace

void checkPortAudio(PaError result) {
    if (result != paNoError) {
        throw std::runtime_error(Pa_GetErrorText(result));
    }
}

SoundSystem& SoundSystem::shared() {
    static SoundSystem system;
    return system;
}

void SoundSystem::removeUser() {
    const std::scoped_lock lock(mutex);
    if (--users_ == 0) {
        shutDown();
    }
}

std::vector<std::string> SoundSystem::deviceNames(SoundDirection direction, bool looksAgain) {
    const std::scoped_lock lock(mutex);
    if (looksAgain && openStreams == 0) {
        shutDown();
    }
    std::vector<std::string> names;
    for (const PaDeviceIndex index : devices(direction)) {
        names.emplace_back(Pa_GetDeviceInfo(index)->name);
    }
    return names;
}

std::pair<PaStreamParameters, SoundFormat> SoundSystem::choose(SoundDirection direction,
                                                               const std::string& deviceName) {
    const std::vector<PaDeviceIndex> found = devices(direction);
    checkPortAudio(found.empty() ? paDeviceUnavailable : paNoError);
    const auto named = std::ranges::find_if(
        found, [&deviceName](PaDeviceIndex each) { return Pa_GetDeviceInfo(each)->name == deviceName; });
    const PaDeviceIndex index = named != found.end() ? *named : found.front();
    const PaDeviceInfo& device = *Pa_GetDeviceInfo(index);
    const bool isInput = direction == SoundDirection::In;
    // A high latency avoids dropouts while training takes every core.
    PaStreamParameters parameters{index, 1, paFloat32,
                                  isInput ? device.defaultHighInputLatency : device.defaultHighOutputLatency,
                                  nullptr};
    PaError refusal = paNoError;
    const auto format = chooseSoundFormat(static_cast<int>(device.defaultSampleRate), [&](SoundFormat tried) {
        parameters.channelCount = tried.channels;
        refusal = Pa_IsFormatSupported(isInput ? &parameters : nullptr, isInput ? nullptr : &parameters,
                                       tried.sampleRate);
        return refusal == paFormatIsSupported;
    });
    if (!format) {
        throw std::runtime_error(Pa_GetErrorText(refusal));
    }
    return {parameters, *format};
}

std::vector<PaDeviceIndex> SoundSystem::devices(SoundDirection direction) {
    if (!isStarted_) {
        silenceDeviceProbing();
        isStarted_ = Pa_Initialize() == paNoError;
    }
    const bool isInput = direction == SoundDirection::In;
    const PaDeviceIndex usual = isInput ? Pa_GetDefaultInputDevice() : Pa_GetDefaultOutputDevice();
    std::vector<PaDeviceIndex> found;
    for (PaDeviceIndex index = 0; isStarted_ && index < Pa_GetDeviceCount(); ++index) {
        const PaDeviceInfo& device = *Pa_GetDeviceInfo(index);
        if ((isInput ? device.maxInputChannels : device.maxOutputChannels) > 0) {
            found.insert(index == usual ? found.begin() : found.end(), index);
        }
    }
    // ALSA's default may be a card that a sound server holds. A server is listed only if it answers.
    std::stable_partition(found.begin(), found.end(), [](PaDeviceIndex index) {
        const std::string_view name = Pa_GetDeviceInfo(index)->name;
        return name == "pipewire" || name == "pulse";
    });
    if (found.empty() && openStreams == 0) {
        shutDown();  // PortAudio lists devices only as it starts, and one may be plugged in later.
    }
    return found;
}

void SoundSystem::shutDown() {
    if (std::exchange(isStarted_, false)) {
        Pa_Terminate();
    }
}

}  // namespace wavtune
