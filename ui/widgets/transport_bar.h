#pragma once

#include <QCheckBox>
#include <QComboBox>

#include "ui/audio/player.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// A player's controls: play and pause, the time, looping, speed and the output device.
class TransportBar : public QWidget {
    Q_OBJECT

public:
    explicit TransportBar(Player& player);

    /// Adds a widget before the Loop box.
    void addControl(QWidget* control);
    void togglePlaying();
    void toggleLooping() { loop_->toggle(); }
    /// Steps to the next slower speed, and from the slowest back to the normal one.
    void slowDown() { speed_->setCurrentIndex((speed_->currentIndex() + 1) % speed_->count()); }

private:
    void showPlayer();
    void listDevices();
    void chooseDevice(int row);

    Player& player_;
    QPushButton* play_;
    QLabel* time_;
    QLabel* problem_;
    QCheckBox* loop_;
    QComboBox* speed_;
    QComboBox* device_;
};

}  // namespace wavtune
