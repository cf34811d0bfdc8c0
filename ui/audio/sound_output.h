#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace wavtune {

struct SoundFormat {
    int sampleRate = 0;
    int channels = 0;
};

/// The format closest to the clips' own that a device `accepts`.
std::optional<SoundFormat> chooseSoundFormat(int deviceRate, const std::function<bool(SoundFormat)>& accepts);

/// Turns mono samples at kSampleRate into interleaved ones of `format`.
std::vector<float> convertForDevice(std::span<const float> samples, SoundFormat format);

/// Mono speech at kSampleRate, `speed` times as fast and at the same pitch.
std::vector<float> changeSpeed(std::span<const float> samples, double speed);

/// Sound on its way to the device. Any thread may ask how far it has got.
struct Playback {
    SoundFormat format;
    std::vector<float> samples;  ///< interleaved
    double latency = 0;          ///< seconds from the callback to the ear
    std::atomic<size_t> delivered = 0;
    std::atomic<bool> isOver = false;

    double secondsPlayed() const;
};

/// A stream of PortAudio's. Its calls can block, and must all come from one thread at a time.
class SoundOutput {
public:
    SoundOutput();
    SoundOutput(const SoundOutput&) = delete;
    SoundOutput& operator=(const SoundOutput&) = delete;
    ~SoundOutput();

    /// Lists the output devices. `looksAgain` also finds newly plugged ones, provided that nothing plays.
    std::vector<std::string> deviceNames(bool looksAgain);
    /// Plays mono samples at kSampleRate, in place of what was playing; on the default device if none is
    /// named `deviceName`. Throws std::runtime_error.
    std::shared_ptr<const Playback> play(std::span<const float> samples, const std::string& deviceName = {});
    void stop();

private:
    void* stream_ = nullptr;
    std::shared_ptr<Playback> playback_;
};

}  // namespace wavtune
