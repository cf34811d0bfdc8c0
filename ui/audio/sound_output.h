#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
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

/// Sound on its way to the device. Any thread may ask how far it has got.
struct Playback {
    SoundFormat format;
    std::vector<float> samples;  ///< interleaved
    double latency = 0;          ///< seconds from the callback to the ear
    std::atomic<size_t> delivered = 0;
    std::atomic<bool> isOver = false;

    double secondsHeard() const;
};

/// PortAudio's default output. Its calls can block, and must all come from one thread at a time.
class SoundOutput {
public:
    SoundOutput() = default;
    SoundOutput(const SoundOutput&) = delete;
    SoundOutput& operator=(const SoundOutput&) = delete;
    ~SoundOutput();

    bool hasDevice();
    /// Plays mono samples at kSampleRate, in place of what was playing. Throws std::runtime_error.
    std::shared_ptr<const Playback> play(std::span<const float> samples);
    void stop();

private:
    bool isInitialised_ = false;
    void* stream_ = nullptr;
    std::shared_ptr<Playback> playback_;
};

}  // namespace wavtune
