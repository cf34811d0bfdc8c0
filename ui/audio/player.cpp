#include "ui/audio/player.h"

#include <algorithm>
#include <cmath>

#include "core/audio/audio.h"

namespace wavtune {

Player::Player(QObject* parent) : QObject(parent) {
    deviceThread_.setMaxThreadCount(1);
    deviceThread_.setExpiryTimeout(-1);
    ticker_.setInterval(30);
    connect(&ticker_, &QTimer::timeout, this, [this] {
        if (playback_->isOver) {
            halt(0);
        } else {
            emit changed();
        }
    });
}

void Player::setClip(SharedSamples samples) {
    clip_ = std::move(samples);
    halt(0);
    if (clip_) {
        probing_.start([output = &output_] { return output->hasDevice(); },
                       [this](bool hasDevice) {
                           lacksDevice_ = !hasDevice;
                           emit changed();
                       },
                       [this](const QString& cause) { fail(cause); });
    }
}

void Player::play() {
    if (isPlaying_ || !canPlay()) {
        return;
    }
    if (origin_ >= duration()) {
        origin_ = 0;
    }
    isPlaying_ = true;
    failure_.clear();
    const size_t first = std::min<size_t>(std::lround(origin_ * kSampleRate), clip_->size());
    starting_.start(
        [output = &output_, clip = clip_, first] { return output->play(std::span(*clip).subspan(first)); },
        [this](std::shared_ptr<const Playback> playback) {
            playback_ = std::move(playback);
            ticker_.start();
        },
        [this](const QString& cause) { fail(cause); });
    emit changed();
}

void Player::pause() {
    halt(position());
}

void Player::seek(double seconds) {
    const bool goesOn = isPlaying_ && seconds < duration();
    halt(std::clamp(seconds, 0.0, duration()));
    if (goesOn) {
        play();
    }
}

double Player::position() const {
    return std::min(duration(), origin_ + (playback_ ? playback_->secondsHeard() : 0));
}

double Player::duration() const {
    return clip_ ? static_cast<double>(clip_->size()) / kSampleRate : 0;
}

QString Player::problem() const {
    return lacksDevice_ ? tr("No sound device was found, so clips cannot be played.") : failure_;
}

void Player::halt(double position) {
    if (isPlaying_) {
        starting_.cancel();
        deviceThread_.start([output = &output_] { output->stop(); });
    }
    ticker_.stop();
    playback_.reset();
    isPlaying_ = false;
    origin_ = position;
    emit changed();
}

void Player::fail(const QString& cause) {
    failure_ = tr("The sound device cannot play: %1").arg(cause);
    pause();
}

}  // namespace wavtune
