#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QProgressBar>

#include "core/platform/devices/devices.h"
#include "core/train/memory/memory_plan.h"
#include "ui/state/new_run.h"
#include "ui/widgets/bar_card.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// One GPU as it is now, with the box that chooses it.
class GpuCard : public Card {
    Q_OBJECT

public:
    /// `position` counts among the visible GPUs, and ends the names of its widgets.
    explicit GpuCard(int position);

    void display(const platform::Gpu& gpu, bool isChosen);
    QCheckBox* box() const { return box_; }

private:
    QString describeLoad(const platform::Gpu& gpu) const;
    QString describeProcesses(const platform::Gpu& gpu) const;

    QCheckBox* box_;
    QLabel* state_;
    QProgressBar* used_;
    QLabel* memory_;
    QLabel* load_;
    QLabel* processes_;
};

/// Each device's planned peak memory, the settings that the run will choose to fit, and why.
class PlanCard : public BarCard {
    Q_OBJECT

public:
    explicit PlanCard(NewRun& newRun);

    /// Whether it speaks of sharding and the other settings that it has chosen.
    void setDetailed(bool isDetailed);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void display(const train::MemoryPlan& plan);
    void displayOnly(const QString& words, const char* look);

    NewRun& newRun_;
    bool isDetailed_ = false;
    QComboBox* assumed_;
    QLabel* verdict_;

    QLabel* reasons_;
    BackgroundJob planning_;
};

/// Hands the run to Slurm. It shows only on a machine that has that, or while the draft asks for it.
class ClusterCard : public Card {
    Q_OBJECT

public:
    explicit ClusterCard(NewRun& newRun);
};

}  // namespace wavtune
