#pragma once

#include <QCoreApplication>

#include "core/train/run/run_history.h"
#include "ui/base/theme.h"
#include "ui/widgets/bar_card.h"

namespace wavtune {

/// What the stacked bars show of a run's history.
class RunBars {
    Q_DECLARE_TR_FUNCTIONS(RunBars)

public:
    explicit RunBars(const train::RunHistory& history) : history_(history) {}

    /// The newest step's tensors, the rest of the rank's process, and other processes.
    BarSet memory() const;
    /// Each rank's shares of compute, communication and waiting for data, in the recent steps.
    BarSet time() const;
    /// A bar for each part of an update; none unless the run is profiled.
    BarSet profile() const;

private:
    const train::RunHistory& history_;
    Theme theme_ = Theme::current();
};

}  // namespace wavtune
