#pragma once

#include <atomic>
#include <mutex>

#include <portaudio.h>

#include "ui/audio/sound_output.h"

namespace wavtune {

enum class SoundDirection { In, Out };

/// Throws std::runtime_error with PortAudio's reason.
void checkPortAudio(PaError result);

/// PortAudio is one per process, and not thread-safe, however many players and microphones there are.
class SoundSystem {
public:
    static SoundSystem& shared();

    void addUser() { ++users_; }
    /// PortAudio ends with the last one.
    void removeUser();

    /// Lists the devices, the default first. `looksAgain` also finds new ones, if no stream is open.
    std::vector<std::string> deviceNames(SoundDirection direction, bool looksAgain);

    /// How to open the device of that name, or else the default one. The caller holds `mutex`.
    std::pair<PaStreamParameters, SoundFormat> choose(SoundDirection direction,
                                                      const std::string& deviceName);

    std::mutex mutex;  ///< held while a stream is opened or closed
    int openStreams = 0;

private:
    std::vector<PaDeviceIndex> devices(SoundDirection direction);
    void shutDown();

    bool isStarted_ = false;
    std::atomic<int> users_ = 0;
};

}  // namespace wavtune
