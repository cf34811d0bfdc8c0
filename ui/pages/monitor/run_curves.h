#pragma once

#include <QCoreApplication>

#include "core/train/run/run_history.h"
#include "ui/base/theme.h"
#include "ui/widgets/curve.h"

namespace wavtune {

/// What each plot shows of a run's history.
class RunCurves {
    Q_DECLARE_TR_FUNCTIONS(RunCurves)

public:
    explicit RunCurves(const train::RunHistory& history) : history_(history) {}

    CurveSet loss() const;
    /// In per cent.
    CurveSet errorRates() const;
    /// In GiB: each device's, then the limits. Over time; for a run without `usage` events, each step's peak.
    CurveSet memory() const;
    CurveSet learningRate() const;
    CurveSet gradientNorm() const;
    /// In per cent.
    CurveSet blankShare() const;
    /// Seconds of audio per second.
    CurveSet speed() const;
    /// In per cent, per device.
    CurveSet load() const;

private:
    CurveSet overSteps() const;
    CurveSet overTime() const;
    CurveSet rawAndSmoothed(train::Series raw, const QColor& colour) const;

    const train::RunHistory& history_;
    Theme theme_ = Theme::current();
};

}  // namespace wavtune
