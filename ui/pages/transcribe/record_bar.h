#pragma once

#include <QComboBox>
#include <QProgressBar>

#include "ui/audio/microphone.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// A microphone's controls: Record and Stop, the input device, and while it records the time and the level.
class RecordBar : public QWidget {
    Q_OBJECT

public:
    explicit RecordBar(Microphone& microphone);

    void toggleRecording();

protected:
    void showEvent(QShowEvent* event) override;

private:
    void showMicrophone();
    void listDevices(const QStringList& names);

    Microphone& microphone_;
    QPushButton* record_;
    QComboBox* device_;
    QLabel* time_;
    QProgressBar* level_;
};

}  // namespace wavtune
