#pragma once

#include <memory>
#include <vector>

#include <QObject>
#include <QThreadPool>
#include <QTimer>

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

    bool canPlay() const { return duration() > 0 && !lacksDevice_; }
    bool isPlaying() const { return isPlaying_; }
    double position() const;
    double duration() const;
    /// Why there is no sound; else empty.
    QString problem() const;

signals:
    void changed();

private:
    void halt(double position);
    void fail(const QString& cause);

    SharedSamples clip_;
    double origin_ = 0;  ///< seconds into the clip at which `playback_` began, or the pause stands
    bool isPlaying_ = false;
    bool lacksDevice_ = false;
    QString failure_;
    std::shared_ptr<const Playback> playback_;
    QTimer ticker_;

    SoundOutput output_;
    QThreadPool deviceThread_;  ///< the only user of `output_`; destroyed, and so drained, before it
    BackgroundJob probing_{&deviceThread_};
    BackgroundJob starting_{&deviceThread_};
};

}  // namespace wavtune
