#pragma once

#include <vector>

#include <QComboBox>
#include <QStackedWidget>
#include <QTableView>

#include "ui/review/clip_card.h"
#include "ui/review/prediction_table.h"
#include "ui/run/run_session.h"

namespace wavtune {

/// One evaluation's predictions beside their references, and the chosen clip below them.
class ReviewPage : public QStackedWidget {
    Q_OBJECT

public:
    explicit ReviewPage(const RunSession& session);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeTableCard();
    void forgetRun();
    void refresh();
    void listEvaluations();
    void loadChosen();
    void showClips(std::vector<ScoredClip> clips);

    const RunSession& session_;
    /// As `chooser_` lists them, the newest first.
    std::vector<RecordedEvaluation> listed_;
    QLabel* hint_;
    QWidget* content_;
    QComboBox* chooser_;
    QLabel* totals_;
    QLabel* problem_;
    PredictionTable* model_;
    QTableView* table_;
    ClipCard* clipCard_;
    BackgroundJob loading_;
};

}  // namespace wavtune
