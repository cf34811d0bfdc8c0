#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <QObject>
#include <QThreadPool>
#include <QTimer>

#include "core/eval/review/alignment.h"
#include "ui/audio/sound_output.h"
#include "ui/base/background_job.h"

namespace wavtune {

/// Mono, at kSampleRate.
using SharedSamples = std::shared_ptr<const std::vector<float>>;

/// Plays one clip. No call waits for the sound device.
class Player : public QObject {
    Q_OBJECT

public:
    explicit Player(QObject* parent = nullptr);

    /// Stops and rewinds. Null leaves nothing to play.
    void setClip(SharedSamples samples);
    void play();
    void pause();
    void seek(double seconds);
    /// Plays only this part, once or in a loop. A pause or a seek returns to the whole clip.
    void playSpan(eval::TimeSpan span);
    void setLooping(bool loops) { loops_ = loops; }
    /// 1 is as recorded. The pitch stays.
    void setSpeed(double speed);
    /// One of devices(), or empty for the default. It is remembered, and holds for every player.
    void setDevice(const QString& name);
    void lookForDevices();

    bool canPlay() const { return duration() > 0 && !lacksDevice_; }
    bool isPlaying() const { return isPlaying_; }
    double position() const;
    double duration() const;
    const std::optional<eval::TimeSpan>& span() const { return span_; }
    /// The list is empty until the first clip is set.
    const QStringList& devices() const { return devices_; }
    const QString& device() const { return device_; }
    /// Why there is no sound, or empty.
    QString problem() const;

signals:
    void changed();
    void devicesChanged();
    /// It has played to the end of the whole clip, and stopped.
    void ended();

private:
    void probe(bool looksAgain);
    void tick();
    /// Restarts at `seconds` with the current settings, playing or paused as before.
    void goOnFrom(double seconds, std::optional<eval::TimeSpan> span);
    void halt(double position);
    void fail(const QString& cause);

    SharedSamples clip_;
    double origin_ = 0;  ///< seconds into the clip at which `playback_` began or was paused
    std::optional<eval::TimeSpan> span_;
    double speed_ = 1;
    bool loops_ = false;
    bool isPlaying_ = false;
    bool lacksDevice_ = false;
    QStringList devices_;
    QString device_;
    QString failure_;
    std::shared_ptr<const Playback> playback_;
    QTimer ticker_;

    SoundOutput output_;
    QThreadPool deviceThread_;  ///< the only user of `output_`; destroyed, and so drained, before it
    BackgroundJob probing_{&deviceThread_};
    BackgroundJob starting_{&deviceThread_};
};

}  // namespace wavtune
