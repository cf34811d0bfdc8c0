#include "ui/widgets/transport_bar.h"

#include "ui/base/icons.h"
#include "ui/base/theme.h"

namespace wavtune {

TransportBar::TransportBar(Player& player)
    : player_(player),
      play_(namedButton("playButton", {}, "primary")),
      time_(plainLabel("playTime")),
      problem_(paragraphLabel("soundProblem", "warning")),
      loop_(new QCheckBox(tr("Loop"))),
      speed_(new QComboBox),
      device_(new QComboBox) {
    play_->setToolTip(
        tr("Space plays and pauses, and R plays from the start.\n"
           "Click the waveform to seek, drag to hear a part, and Ctrl+scroll to zoom."));
    play_->setMinimumWidth(fontMetrics().horizontalAdvance(tr("Pause")) + 64);
    loop_->setObjectName("loop");
    loop_->setToolTip(tr("Repeat the clip, word or part (L)"));
    setNames(speed_, "speed", tr("Speed"));
    speed_->setToolTip(tr("Speed, at the same pitch (S)"));
    for (const double speed : {1.0, 0.75, 0.5}) {
        speed_->addItem(tr("%1×").arg(speed), speed);
    }
    setNames(device_, "soundDevice", tr("Output device"));
    device_->setToolTip(device_->accessibleName());
    device_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    device_->setMinimumContentsLength(12);
    device_->setMinimumWidth(fontMetrics().horizontalAdvance(tr("Default")));  // It shrinks for a side panel.

    auto* row = marginlessLayout<QHBoxLayout>(this, /*spacing=*/10);
    row->addWidget(play_);
    row->addWidget(time_);
    row->addWidget(problem_, 1);
    for (QWidget* control : std::initializer_list<QWidget*>{loop_, speed_, device_}) {
        control->setFocusPolicy(Qt::TabFocus);  // A click leaves the keyboard focus on the table.
        row->addWidget(control);
    }
    play_->setFocusPolicy(Qt::TabFocus);

    connect(play_, &QPushButton::clicked, this, &TransportBar::togglePlaying);
    connect(loop_, &QCheckBox::toggled, &player, &Player::setLooping);
    connect(speed_, &QComboBox::currentIndexChanged, this,
            [this] { player_.setSpeed(speed_->currentData().toDouble()); });
    connect(device_, &QComboBox::activated, this, &TransportBar::chooseDevice);
    connect(&player, &Player::changed, this, &TransportBar::showPlayer);
    connect(&player, &Player::devicesChanged, this, &TransportBar::listDevices);
    showPlayer();
    listDevices();
}

void TransportBar::addControl(QWidget* control) {
    control->setFocusPolicy(Qt::TabFocus);
    static_cast<QHBoxLayout*>(layout())->insertWidget(layout()->indexOf(loop_), control);
    setTabOrder(play_, control);
}

void TransportBar::togglePlaying() {
    if (player_.isPlaying()) {
        player_.pause();
    } else {
        player_.play();
    }
}

void TransportBar::showPlayer() {
    const bool isPlaying = player_.isPlaying();
    if (const QString action = isPlaying ? tr("Pause") : tr("Play"); play_->text() != action) {
        play_->setText(action);
        play_->setIcon(glyphIcon(isPlaying ? Glyph::Pause : Glyph::Play, &Theme::surface));
    }
    play_->setEnabled(player_.canPlay());
    time_->setText(tr("%1 / %2 s").arg(player_.position(), 0, 'f', 1).arg(player_.duration(), 0, 'f', 1));
    problem_->setText(player_.problem());
}

void TransportBar::listDevices() {
    device_->clear();
    device_->addItem(tr("Default output"));
    device_->addItems(player_.devices());
    device_->addItem(tr("Look for devices"));
    device_->setCurrentIndex(static_cast<int>(player_.devices().indexOf(player_.device())) + 1);
}

void TransportBar::chooseDevice(int row) {
    if (row == device_->count() - 1) {
        listDevices();
        player_.lookForDevices();
    } else {
        player_.setDevice(player_.devices().value(row - 1));
    }
}

}  // namespace wavtune
