#include "ui/audio/microphone.h"

#include <algorithm>
#include <cmath>

#include <QDateTime>

#include "core/speech/audio/audio.h"
#include "ui/audio/sound_system.h"

namespace wavtune {
namespace {

/// The device's buffer is the only one before the disk, so it must be long enough for a slow write.
constexpr double kCaptureBufferSeconds = 0.5;
constexpr int kCaptureBlocksPerSecond = 20;

class CaptureStream {
public:
    explicit CaptureStream(const std::string& device) {
        const std::scoped_lock lock(system_.mutex);
        PaStreamParameters parameters{};
        std::tie(parameters, format_) = system_.choose(SoundDirection::In, device);
        parameters.suggestedLatency = std::max(parameters.suggestedLatency, kCaptureBufferSeconds);
        block_.resize(framesPerBlock() * format_.channels);
        checkPortAudio(Pa_OpenStream(&stream_, &parameters, nullptr, format_.sampleRate, framesPerBlock(),
                                     paDitherOff, nullptr, nullptr));
        if (const PaError refusal = Pa_StartStream(stream_); refusal != paNoError) {
            Pa_CloseStream(stream_);
            checkPortAudio(refusal);
        }
        ++system_.openStreams;
    }
    CaptureStream(const CaptureStream&) = delete;
    CaptureStream& operator=(const CaptureStream&) = delete;
    ~CaptureStream() {
        const std::scoped_lock lock(system_.mutex);
        Pa_CloseStream(stream_);
        --system_.openStreams;
    }

    SoundFormat format() const { return format_; }
    size_t framesPerBlock() const { return format_.sampleRate / kCaptureBlocksPerSecond; }

    /// Waits for the next block. `hasGaps` is set if the device dropped sound before it.
    std::span<const float> read(bool& hasGaps) {
        const PaError result = Pa_ReadStream(stream_, block_.data(), framesPerBlock());
        hasGaps = hasGaps || result == paInputOverflowed;
        checkPortAudio(result == paInputOverflowed ? paNoError : result);
        return block_;
    }

private:
    SoundSystem& system_ = SoundSystem::shared();
    SoundFormat format_;
    PaStream* stream_ = nullptr;
    std::vector<float> block_;
};

fs::path freshRecordingFile(const fs::path& folder) {
    const std::string now = QDateTime::currentDateTime().toString("yyyy-MM-dd-HHmmss").toStdString();
    fs::path file = folder / (now + ".wav");
    for (int number = 2; fs::exists(file); ++number) {
        file = folder / (now + "-" + std::to_string(number) + ".wav");
    }
    return file;
}

}  // namespace

bool Microphone::Take::record(const fs::path& folder, const std::string& device) {
    CaptureStream stream(device);
    const SoundFormat format = stream.format();
    file = freshRecordingFile(folder);
    speech::WavWriter writer(file, format.sampleRate, format.channels);
    bool hasSound = false;
    size_t frames = 0;
    do {
        const std::span<const float> block = stream.read(hasGaps);
        writer.append(block);
        const auto [lowest, highest] = std::ranges::minmax(block);
        level = std::max(-lowest, highest);
        hasSound = hasSound || level > 0;
        frames += stream.framesPerBlock();
        seconds = static_cast<double>(frames) / format.sampleRate;
    } while (!shouldStop);
    return hasSound;
}

Microphone::Microphone(QObject* parent) : QObject(parent) {
    SoundSystem::shared().addUser();
    deviceThread_.setMaxThreadCount(1);
    ticker_.setInterval(1000 / kCaptureBlocksPerSecond);
    connect(&ticker_, &QTimer::timeout, this, &Microphone::changed);
}

Microphone::~Microphone() {
    stop();
    deviceThread_.waitForDone();
    SoundSystem::shared().removeUser();
}

void Microphone::lookForDevices() {
    probing_.start(
        [] {
            QStringList names;
            for (const std::string& name :
                 SoundSystem::shared().deviceNames(SoundDirection::In, /*looksAgain=*/true)) {
                names << QString::fromStdString(name);
            }
            return names;
        },
        [this](const QStringList& names) { emit devicesFound(names); },
        [this](const QString& /*cause*/) { emit devicesFound({}); });
}

void Microphone::start(const fs::path& folder, const QString& device) {
    if (take_) {
        return;
    }
    take_ = std::make_shared<Take>();
    recording_.start(
        [take = take_, folder, name = device.toStdString()] { return take->record(folder, name); },
        [this](bool hasSound) {
            if (!hasSound) {
                end(tr("The recording is silent. Is the microphone muted?"));
            } else {
                end(take_->hasGaps ? tr("The computer was too busy, so the recording has gaps.") : QString());
            }
        },
        [this](const QString& cause) {
            end(seconds() > 0 ? tr("The recording ended early, and is kept: %1").arg(cause)
                              : tr("Nothing was recorded: %1. Is a microphone plugged in?").arg(cause));
        });
    ticker_.start();
    emit changed();
}

void Microphone::stop() {
    if (take_) {
        take_->shouldStop = true;
    }
}

void Microphone::end(const QString& problem) {
    const fs::path file = seconds() > 0 ? take_->file : fs::path();
    take_.reset();
    ticker_.stop();
    emit changed();
    emit recorded(file, problem);
}

}  // namespace wavtune
