#pragma once

#include <map>

#include <QComboBox>

#include "ui/pages/review/analysis/line_view.h"
#include "ui/pages/review/evaluations/evaluation_chooser.h"
#include "ui/pages/review/prediction_table.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// The shown evaluation against a baseline: another of its run, or another run's. It works only while it is
/// shown.
class ComparePanel : public Card {
    Q_OBJECT

public:
    explicit ComparePanel(const EvaluationChooser& chooser);

    /// Null shows nothing.
    void setClips(SharedClips set, const ListedEvaluation& evaluation);
    /// A run, a checkpoint or a predictions file. Empty lets the panel choose.
    void setBaseline(const fs::path& path);
    /// Null if the baseline lacks that clip of the set.
    const std::string* baselineTextOf(int clip) const;

signals:
    void focused(const wavtune::ClipFocus& focus);
    void compared();

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Outcome;

    void findBaselines();
    void offerBaselines(const fs::path& correctedRun, const std::vector<fs::path>& otherRuns);
    void choose(int row);
    void compare();
    void showOutcome(std::shared_ptr<const Outcome> outcome, const QString& message);
    void openGroup(int row);

    const EvaluationChooser& chooser_;
    SharedClips set_;
    ListedEvaluation evaluation_;
    fs::path wanted_;
    bool isStale_ = false;
    std::shared_ptr<const Outcome> outcome_;
    QComboBox* baseline_;
    QLabel* verdict_;
    LineView* scores_;
    QLabel* remark_;
    LineView* groups_;
    LineView* settings_;
    BackgroundJob working_;
};

}  // namespace wavtune
