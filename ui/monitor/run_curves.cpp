#include "ui/monitor/run_curves.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/files.h"
#include "core/base/wording.h"

namespace wavtune {
namespace {

constexpr double kGiBPerByte = 1.0 / (1024.0 * kMiB);

template <class Points, class Member>
Curve traced(Curve curve, const Points& points, Member member, double scale = 1) {
    for (const auto& point : points) {
        curve.steps.push_back(static_cast<double>(point.step));
        curve.values.push_back(scale * static_cast<double>(point.*member));
    }
    return curve;
}

void noteLatestLoss(Curve& curve) {
    if (!curve.values.empty()) {
        const double loss = curve.values.back();
        curve.latest = std::isfinite(loss) ? QString::number(loss, 'g', 3) : RunCurves::tr("not finite");
    }
}

}  // namespace

bool limitFitsScale(int64_t limit, int64_t peak) {
    return limit > 0 && limit / 4 <= peak;
}

std::vector<Curve> RunCurves::loss() const {
    const Curve raw = traced({tr("raw"), blend(theme_.surface, theme_.curve(0), 0.35F), Curve::Stroke::Faint},
                             history_.steps(), &StepEvent::loss);
    // A longer run is squeezed into the same pixels, so it is averaged over more steps.
    const double window = std::clamp(static_cast<double>(history_.start().totalSteps) / 50, 8.0, 500.0);
    Curve smooth{tr("smoothed"), theme_.curve(0)};
    smooth.steps = raw.steps;
    smooth.values = smoothCurve(raw.values, 1 - 1 / window);
    Curve evaluation = traced({tr("evaluation"), theme_.curve(1), Curve::Stroke::Dotted},
                              history_.evaluations(), &EvalEvent::loss);
    noteLatestLoss(smooth);
    noteLatestLoss(evaluation);
    return {raw, smooth, evaluation};
}

std::vector<Curve> RunCurves::errorRates() const {
    const auto& evaluations = history_.evaluations();
    if (evaluations.empty()) {
        return {};
    }
    const auto rate = [&](const QString& name, const QColor& colour, double EvalEvent::*member) {
        return traced({name, colour, Curve::Stroke::Dotted, percentText(evaluations.back().*member)},
                      evaluations, member, 100);
    };
    return {rate(tr("WER"), theme_.curve(3), &EvalEvent::wer),
            rate(tr("CER"), theme_.curve(2), &EvalEvent::cer)};
}

std::vector<Curve> RunCurves::memory() const {
    std::vector<Curve> curves;
    std::set<int64_t> limits;
    int64_t peak = 0;
    for (size_t rank = 0; rank < history_.memory().size(); ++rank) {
        const std::vector<MemoryEvent>& events = history_.memory()[rank];
        if (!events.empty()) {
            curves.push_back(
                traced({QString::fromStdString(history_.start().devices[rank]), theme_.curve(rank)}, events,
                       &MemoryEvent::peak, kGiBPerByte));
            limits.insert(events.back().limit);
            peak = std::max(peak, std::ranges::max(events, {}, &MemoryEvent::peak).peak);
        }
    }
    const auto lastStep = static_cast<double>(std::max(history_.start().totalSteps, int64_t{1}));
    for (const int64_t limit : limits) {
        if (limitFitsScale(limit, peak)) {
            const double height = static_cast<double>(limit) * kGiBPerByte;
            curves.push_back({tr("limit"),
                              theme_.error,
                              Curve::Stroke::Limit,
                              QString::fromStdString(formatBytes(limit)),
                              {0, lastStep},
                              {height, height}});
        }
    }
    return curves;
}

}  // namespace wavtune
