#pragma once

#include "core/train/memory/memory_plan.h"
#include "ui/state/new_run.h"
#include "ui/widgets/bar_card.h"

namespace wavtune {

/// Each device's planned peak memory, the settings that the run will choose to fit, and why.
class PlanCard : public BarCard {
    Q_OBJECT

public:
    explicit PlanCard(NewRun& newRun);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void display(const MemoryPlan& plan);
    void displayOnly(const QString& words, const char* look);

    NewRun& newRun_;
    QLabel* verdict_;

    QLabel* reasons_;
    BackgroundJob planning_;
};

}  // namespace wavtune
