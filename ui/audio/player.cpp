#include "ui/audio/player.h"

#include <algorithm>
#include <cmath>

#include <QSettings>

#include "core/speech/audio/audio.h"

namespace wavtune {
namespace {

constexpr const char* kSoundDeviceSetting = "sound/device";

}  // namespace

Player::Player(QObject* parent) : QObject(parent) {
    deviceThread_.setMaxThreadCount(1);
    deviceThread_.setExpiryTimeout(-1);
    ticker_.setInterval(30);
    connect(&ticker_, &QTimer::timeout, this, &Player::tick);
}

void Player::setClip(SharedSamples samples) {
    clip_ = std::move(samples);
    halt(0);
    if (clip_) {
        probe(/*looksAgain=*/false);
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
    const auto sampleAt = [this](double seconds) {
        return std::min<size_t>(std::lround(seconds * speech::kSampleRate), clip_->size());
    };
    const size_t first = sampleAt(origin_);
    const size_t last = std::max(first, sampleAt(span_ ? span_->end : duration()));
    starting_.start(
        [output = &output_, clip = clip_, first, last, speed = speed_] {
            return output->play(changeSpeed(std::span(*clip).subspan(first, last - first), speed),
                                QSettings().value(kSoundDeviceSetting).toString().toStdString());
        },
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
    goOnFrom(std::clamp(seconds, 0.0, duration()), std::nullopt);
}

void Player::playSpan(eval::TimeSpan span) {
    span = {std::clamp(span.start, 0.0, duration()), std::clamp(span.end, 0.0, duration())};
    if (span.start < span.end) {
        goOnFrom(span.start, span);
        play();
    }
}

void Player::setSpeed(double speed) {
    const double now = position();
    speed_ = speed;
    goOnFrom(now, span_);
}

void Player::setDevice(const QString& name) {
    device_ = name;
    failure_.clear();
    deviceThread_.start([name] { QSettings().setValue(kSoundDeviceSetting, name); });
    goOnFrom(position(), span_);
}

void Player::lookForDevices() {
    pause();
    probe(/*looksAgain=*/true);
}

void Player::probe(bool looksAgain) {
    probing_.start(
        [output = &output_, looksAgain] {
            QStringList names;
            for (const std::string& name : output->deviceNames(looksAgain)) {
                names << QString::fromStdString(name);
            }
            return std::pair(names, QSettings().value(kSoundDeviceSetting).toString());
        },
        [this](const std::pair<QStringList, QString>& found) {
            lacksDevice_ = found.first.isEmpty();
            if (found != std::pair(devices_, device_)) {
                std::tie(devices_, device_) = found;
                emit devicesChanged();
            }
            emit changed();
        },
        [this](const QString& cause) { fail(cause); });
}

void Player::tick() {
    const double start = span_ ? span_->start : 0;
    if (!playback_->isOver) {
        emit changed();
    } else if (loops_) {
        goOnFrom(start, span_);
    } else {
        const bool wasWhole = !span_;
        halt(start);
        if (wasWhole) {
            emit ended();
        }
    }
}

void Player::goOnFrom(double seconds, std::optional<eval::TimeSpan> span) {
    const bool goesOn = isPlaying_ && seconds < duration();
    halt(seconds);
    span_ = span;
    if (goesOn) {
        play();
    }
}

double Player::position() const {
    return std::min(duration(), origin_ + (playback_ ? playback_->secondsPlayed() * speed_ : 0));
}

double Player::duration() const {
    return clip_ ? static_cast<double>(clip_->size()) / speech::kSampleRate : 0;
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
    span_.reset();
    isPlaying_ = false;
    origin_ = position;
    emit changed();
}

void Player::fail(const QString& cause) {
    failure_ = tr("The sound device cannot play: %1").arg(cause);
    pause();
}

}  // namespace wavtune
