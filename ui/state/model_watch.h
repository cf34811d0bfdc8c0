#pragma once

#include "core/config/starting_points.h"
#include "core/launch/prepare/model_setup.h"
#include "ui/base/reporting_job.h"
#include "ui/state/chosen_host.h"
#include "ui/state/draft_options.h"

namespace wavtune {

/// Follows the draft's model: what is known of it, and its download.
class ModelWatch : public QObject {
    Q_OBJECT

public:
    ModelWatch(const DraftOptions& draft, const ChosenHost& host);

    void reload();
    void download();
    ReportingJob& downloading() { return downloading_; }

    bool isBusy() const { return inspecting_.isRunning(); }
    /// Never null. It is a new object each time that the model has been inspected.
    const std::shared_ptr<const launch::ModelFacts>& facts() const { return facts_; }
    /// Why the model cannot be trained.
    const QString& problem() const { return problem_; }
    const QString& downloadProblem() const { return downloadProblem_; }

signals:
    void changed();

private:
    /// The machine that has the model or will fetch it, and the model as that names it.
    std::pair<commands::Host, data::ModelSource> locate() const;
    void follow();
    void take(launch::ModelFacts facts, const QString& problem);

    const DraftOptions& draft_;
    const ChosenHost& host_;
    Json watched_;
    std::shared_ptr<const launch::ModelFacts> facts_ = std::make_shared<launch::ModelFacts>();
    QString problem_;
    QString downloadProblem_;
    ReportingJob inspecting_;
    ReportingJob downloading_;
};

}  // namespace wavtune
