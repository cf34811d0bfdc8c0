#pragma once

#include <memory>
#include <optional>

#include <QStackedWidget>
#include <QTabBar>

#include "core/eval/review/clip_set.h"
#include "ui/pages/review/evaluations/evaluation_chooser.h"
#include "ui/pages/review/prediction_table.h"
#include "ui/widgets/controls.h"

namespace wavtune {

class ClipCard;
class ComparePanel;
class ErrorsPanel;
class EvaluationBar;
class ExportButton;
class LabelsButton;
class ScoreCard;
class ScoreKeeper;
class TableCard;

/// One evaluation's predictions, and below them the chosen clip to play and score. A side panel shows where
/// the errors are, or compares two evaluations.
class ReviewPage : public QWidget {
    Q_OBJECT

public:
    explicit ReviewPage(OpenRun& openRun);
    ~ReviewPage() override;

    /// Opens the comparison with a run, a checkpoint or a predictions file, as soon as there are predictions.
    void compareWith(const fs::path& baseline);

protected:
    bool event(QEvent* event) override;

private:
    enum View { Clips, Errors, Compare };

    QWidget* makeContent();
    void connectLabels();
    void connectViews();
    void arrangeViews();
    void focusOn(const ClipFocus& focus);
    void showBaseline();
    void addShortcuts();
    bool takeUndoKey(QEvent& event);

    void turnToRun();
    void refresh();
    void load(const ListedEvaluation& evaluation);
    void showClips(const std::shared_ptr<const eval::ClipSet>& set);
    void showChosenClip();
    void showProblems();

    const OpenRun& openRun_;
    ScoreKeeper* keeper_;
    QTabBar* views_;
    LabelsButton* labels_;
    TableCard* table_;
    ExportButton* export_;
    EvaluationBar* bar_;
    ClipCard* clipCard_;
    ScoreCard* scoreCard_;
    ErrorsPanel* errors_;
    ComparePanel* compare_;
    QStackedWidget* body_;
    QLabel* hint_;
    QLabel* problem_;
    QString loadFailure_;
    std::optional<ListedEvaluation> shown_;
    fs::path awaitedRanking_;
    fs::path awaitedBaseline_;
    bool playsNextChosen_ = false;
    BackgroundJob loading_;
};

}  // namespace wavtune
