#pragma once

#include <memory>
#include <optional>

#include <QStackedWidget>

#include "ui/base/widgets.h"
#include "ui/review/evaluations/evaluation_chooser.h"

namespace wavtune {

class ClipCard;
class EvaluationBar;
class ExportButton;
class ScoreCard;
class ScoreKeeper;
class TableCard;
struct ClipSet;

/// One evaluation's predictions, and below them the chosen clip, to be heard and scored.
class ReviewPage : public QWidget {
    Q_OBJECT

public:
    explicit ReviewPage(RunSession& session);
    ~ReviewPage() override;

    /// Has the run's best model transcribe an audio file, and shows the result. With no run it asks for a
    /// model.
    void transcribe(const fs::path& audio);

protected:
    bool event(QEvent* event) override;

private:
    QWidget* makeContent();
    void addShortcuts();
    bool takeUndoKey(QEvent& event);
    void turnToRun();
    void refresh();
    void load(const ListedEvaluation& evaluation);
    void showChosenClip();
    void showEarlierPrediction();
    void showProblems();

    const RunSession& session_;
    ScoreKeeper* keeper_;
    TableCard* table_;
    ExportButton* export_;
    EvaluationBar* bar_;
    ClipCard* clipCard_;
    ScoreCard* scoreCard_;
    QStackedWidget* body_;
    QLabel* hint_;
    QLabel* problem_;
    QString loadFailure_;
    std::optional<ListedEvaluation> shown_;
    std::shared_ptr<const ClipSet> beforeTraining_;
    BackgroundJob loading_;
    BackgroundJob loadingEarlier_;
};

}  // namespace wavtune
