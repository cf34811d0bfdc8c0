#pragma once

#include <vector>

#include <QComboBox>
#include <QTableWidget>

#include "core/eval/analysis/evaluation_change.h"
#include "core/train/run/run_summary.h"
#include "ui/widgets/curve_card.h"

namespace wavtune {

/// Several runs' curves in one plot, beside their scores and the settings in which they differ.
class Comparison : public QWidget {
    Q_OBJECT

public:
    Comparison();

    void setRuns(const std::vector<const train::RunSummary*>& runs);

signals:
    void clipsRequested(const std::filesystem::path& older, const std::filesystem::path& newer);

private:
    /// With the parent folder's name if another of the runs has the same.
    QString nameOf(const train::RunSummary& run) const;
    void findSharedClips();
    /// Not numbers, if the run has no scores on the shared clips.
    eval::SharedScores::Entry sharedScoresOf(const train::RunSummary& run) const;
    Curve learningCurve() const;
    void plot();
    void tabulate();

    std::vector<train::RunSummary> runs_;
    QComboBox* measure_;
    CurveCard* plot_;
    QTableWidget* table_;
    QPushButton* clips_;
    QLabel* caveat_;
    std::vector<std::string> settings_;  ///< those that differ
    std::vector<fs::path> predictions_;  ///< of the runs' best models, the newest run's last
    eval::SharedScores shared_;
    BackgroundJob sharing_;
};

}  // namespace wavtune
