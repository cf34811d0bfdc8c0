#pragma once

#include <QCheckBox>
#include <QProgressBar>

#include "core/platform/devices/gpu_survey.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// One GPU as it is now, with the box that chooses it.
class GpuCard : public Card {
    Q_OBJECT

public:
    /// `position` counts among the visible GPUs, and ends the names of its widgets.
    explicit GpuCard(int position);

    void display(const Gpu& gpu, bool isChosen);
    QCheckBox* box() const { return box_; }

private:
    QString describeLoad(const Gpu& gpu) const;
    QString describeProcesses(const Gpu& gpu) const;

    QCheckBox* box_;
    QLabel* state_;
    QProgressBar* used_;
    QLabel* memory_;
    QLabel* load_;
    QLabel* processes_;
};

}  // namespace wavtune
