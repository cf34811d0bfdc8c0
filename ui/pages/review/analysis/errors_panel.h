#pragma once

#include <memory>

#include <QComboBox>

#include "core/eval/analysis/error_analysis.h"
#include "ui/base/background_job.h"
#include "ui/pages/review/analysis/line_view.h"
#include "ui/pages/review/prediction_table.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// Where an evaluation's errors are: its scores by speaker, duration or column, and its confusions. It works
/// only while it is shown.
class ErrorsPanel : public Card {
    Q_OBJECT

public:
    ErrorsPanel();

    /// Null shows nothing. `runFolder` made the predictions.
    void setClips(SharedClips set, const fs::path& runFolder);

signals:
    void focused(const wavtune::ClipFocus& focus);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void analyse();
    void showAnalysis(std::shared_ptr<const eval::ErrorAnalysis> analysis, const QString& remark);
    QString describeScores() const;
    void listSlices();
    void listConfusions();
    bool showsMatrix() const;
    const std::vector<eval::Confusion>& listedConfusions() const;
    void openSlice(int row);
    void openConfusion(int row, int column);

    SharedClips set_;
    fs::path runFolder_;
    bool isStale_ = false;
    std::shared_ptr<const eval::ErrorAnalysis> analysis_;
    std::vector<std::string> classes_;  ///< the matrix's rows and columns
    QLabel* scores_;
    QLabel* remark_;
    QComboBox* breakdown_;
    LineView* slices_;
    QComboBox* unit_;
    LineView* confusions_;
    BackgroundJob analysing_;
};

}  // namespace wavtune
