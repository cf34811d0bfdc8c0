#pragma once

#include <vector>

#include <QCoreApplication>

#include "core/run/run_history.h"
#include "ui/base/theme.h"
#include "ui/monitor/curve_card.h"

namespace wavtune {

/// Whether a device's `limit` is near enough to `peak` to share a scale without flattening it.
bool limitFitsScale(int64_t limit, int64_t peak);

/// What each plot shows of a run's history.
class RunCurves {
    Q_DECLARE_TR_FUNCTIONS(RunCurves)

public:
    explicit RunCurves(const RunHistory& history) : history_(history) {}

    std::vector<Curve> loss() const;
    /// In per cent.
    std::vector<Curve> errorRates() const;
    /// In GiB: each device's peak, then the limits that fit the scale.
    std::vector<Curve> memory() const;

private:
    const RunHistory& history_;
    Theme theme_ = Theme::current();
};

}  // namespace wavtune
