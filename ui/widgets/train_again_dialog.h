#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QDialog>

#include "core/launch/control/next_run.h"
#include "core/train/run/run_summary.h"
#include "ui/state/open_run.h"
#include "ui/widgets/command_view.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// Says what has changed since a run, and then trains its successor, or only scores its model again.
class TrainAgainDialog : public QDialog {
    Q_OBJECT

public:
    /// Adds the archive's checked lines to one of `runs`, or to a new run.
    TrainAgainDialog(OpenRun& openRun, const std::vector<train::RunSummary>& runs,
                     const eval::Archive& archive, QWidget* parent);

    /// Repeats the open run with these corrections, and with the checked lines that its models drafted.
    TrainAgainDialog(OpenRun& openRun, const eval::Corrections& corrections, QWidget* parent);

signals:
    void newRunRequested(const std::filesystem::path& manifest);

private:
    /// An empty run is a new one, whose `train_file` is the checked lines.
    using Planner = std::function<launch::NextRun(const fs::path& run)>;

    TrainAgainDialog(OpenRun& openRun, Planner planner, QWidget* parent);

    fs::path chosenRun() const { return toPath(run_->currentData().toString()); }
    void plan();
    void start();

    OpenRun& openRun_;
    Planner planner_;
    QComboBox* run_;
    QLabel* changes_;
    QCheckBox* selfTrains_;
    CommandView* scoring_;
    QPushButton* start_;
    fs::path archive_;
    launch::NextRun next_;
    BackgroundJob planning_;
};

}  // namespace wavtune
