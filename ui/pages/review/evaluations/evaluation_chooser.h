#pragma once

#include <optional>
#include <vector>

#include <QComboBox>

#include "core/launch/control/side_evaluation.h"
#include "ui/state/open_run.h"

namespace wavtune {

struct ListedEvaluation {
    QString title;
    fs::path runFolder;
    fs::path predictions;
    double time = 0;  ///< tells it from an earlier evaluation of the same step
    QString details;
    int64_t step = 0;
    std::string set;  ///< see EvalEvent

    bool operator==(const ListedEvaluation& other) const {
        return predictions == other.predictions && time == other.time;
    }
};

/// Lists the run's evaluations, newest first, then those of its other sets, then those asked for in Review.
/// It follows the newest until another is chosen or held.
class EvaluationChooser : public QComboBox {
    Q_OBJECT

public:
    explicit EvaluationChooser(const OpenRun& openRun);

    std::optional<ListedEvaluation> chosen() const;
    const std::vector<ListedEvaluation>& listed() const { return listed_; }
    /// The run's own evaluations of the chosen one's set, by rising step. None if that is not the run's own.
    std::vector<ListedEvaluation> history() const;
    void hold() { held_ = chosen(); }
    /// The open run's folder; empty before it has started, since a new run refuses a folder with content.
    const fs::path& runFolder() const { return runFolder_; }
    /// Reloads the list of side evaluations, and chooses the one in `folder` if it is among them.
    void findSideEvaluations(const fs::path& folder = {});

signals:
    void runChanged();
    void chosenChanged();

private:
    void followOpenRun();
    void relist();

    const OpenRun& openRun_;
    fs::path runFolder_;
    std::vector<ListedEvaluation> own_;
    std::vector<ListedEvaluation> side_;
    std::vector<ListedEvaluation> listed_;
    std::optional<ListedEvaluation> held_;
    BackgroundJob finding_;
};

}  // namespace wavtune
