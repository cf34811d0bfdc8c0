#include "ui/pages/monitor/run_curves.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "core/base/files.h"
#include "core/base/format.h"
#include "core/train/run/event_format.h"
#include "ui/base/text.h"

namespace wavtune {
namespace {

constexpr double kGiBPerByte = 1.0 / (1024.0 * kMiB);
/// With more points, each device's curve becomes a band that covers the others.
constexpr size_t kMostJaggedSamples = 600;

template <class Point, class X, class Y>
train::Series traced(const std::vector<Point>& points, X x, Y y, double scale = 1) {
    train::Series series{std::vector<double>(points.size()), std::vector<double>(points.size())};
    for (size_t i = 0; i < points.size(); ++i) {
        series.x[i] = static_cast<double>(std::invoke(x, points[i]));
        series.y[i] = scale * static_cast<double>(std::invoke(y, points[i]));
    }
    return series;
}

Curve withLatest(Curve curve) {
    if (!curve.points.empty()) {
        const double value = curve.points.y.back();
        curve.latest = std::isfinite(value) ? QString::number(value, 'g', value < 1000 ? 3 : 5)
                                            : RunCurves::tr("not finite");
    }
    return curve;
}

}  // namespace

CurveSet RunCurves::overSteps() const {
    return {.end = static_cast<double>(history_.currentStep())};
}

CurveSet RunCurves::overTime() const {
    CurveSet set{.isOverTime = true, .startsAtZero = true};
    for (const train::UsageCurve& device : history_.usage()) {
        set.end = std::max(set.end, device.samples().empty() ? 0 : device.samples().back().seconds);
    }
    return set;
}

CurveSet RunCurves::rawAndSmoothed(train::Series raw, const QColor& colour) const {
    CurveSet set = overSteps();
    train::Series smooth = train::smoothed(raw);
    set.curves.push_back(
        {tr("raw"), blend(theme_.surface, colour, 0.35F), Curve::Stroke::Raw, {}, std::move(raw)});
    set.curves.push_back(withLatest({.name = tr("smoothed"), .colour = colour, .points = std::move(smooth)}));
    return set;
}

CurveSet RunCurves::loss() const {
    CurveSet set = rawAndSmoothed(traced(history_.steps(), &train::StepEvent::step, &train::StepEvent::loss),
                                  theme_.curve(0));
    set.curves.push_back(
        withLatest({tr("evaluation"),
                    theme_.curve(1),
                    Curve::Stroke::Dotted,
                    {},
                    traced(history_.evaluations(), &train::EvalEvent::step, &train::EvalEvent::loss)}));
    return set;
}

CurveSet RunCurves::errorRates() const {
    CurveSet set = overSteps();
    const auto& evaluations = history_.evaluations();
    const auto add = [&](const QString& name, const QColor& colour, const auto& points, auto rate) {
        set.curves.push_back({name, colour, Curve::Stroke::Dotted,
                              percentText(std::invoke(rate, points.back())),
                              traced(points, &train::EvalEvent::step, rate, 100)});
    };
    if (!evaluations.empty() && evaluations.back().accuracy) {
        add(tr("wrong labels"), theme_.curve(3), evaluations, train::headlineError);
    } else if (!evaluations.empty()) {
        add(tr("WER"), theme_.curve(3), evaluations, &train::EvalEvent::wer);
        add(tr("CER"), theme_.curve(2), evaluations, &train::EvalEvent::cer);
    }
    std::map<std::string, std::vector<train::EvalEvent>> bySet;
    for (const train::EvalEvent& evaluation : history_.otherEvaluations()) {
        bySet[evaluation.set].push_back(evaluation);
    }
    for (size_t colour = 4; auto& [name, points] : bySet) {
        std::ranges::sort(points, {}, &train::EvalEvent::step);
        add(QString::fromStdString(name), theme_.curve(colour++), points, train::headlineError);
    }
    return set;
}

CurveSet RunCurves::memory() const {
    const bool isSampled = std::ranges::any_of(
        history_.usage(), [](const train::UsageCurve& device) { return device.newest().has_value(); });
    CurveSet set = isSampled ? overTime() : overSteps();
    set.startsAtZero = true;
    std::set<int64_t> limits;
    for (size_t rank = 0; rank < history_.start().devices.size(); ++rank) {
        Curve curve{shortDeviceName(history_.start().devices[rank]), theme_.curve(rank)};
        if (const train::UsageCurve& usage = history_.usage()[rank]; usage.newest()) {
            curve.points =
                traced(usage.samples(), &train::UsageSample::seconds, &train::UsageSample::own, kGiBPerByte);
            limits.insert(usage.newest()->limit);
        } else if (const std::vector<train::MemoryEvent>& steps = history_.memory()[rank];
                   !isSampled && !steps.empty()) {
            curve.points = traced(steps, &train::MemoryEvent::step, &train::MemoryEvent::peak, kGiBPerByte);
            limits.insert(steps.back().limit);
        }
        curve.stroke = curve.points.x.size() > kMostJaggedSamples ? Curve::Stroke::Thin : Curve::Stroke::Line;
        set.curves.push_back(std::move(curve));
    }
    limits.erase(0);
    for (const int64_t limit : limits) {
        const double height = static_cast<double>(limit) * kGiBPerByte;
        set.curves.push_back({tr("limit"), theme_.error, Curve::Stroke::Limit,
                              QString::fromStdString(formatBytes(limit)),
                              train::Series{{0, set.end}, {height, height}}});
    }
    return set;
}

CurveSet RunCurves::learningRate() const {
    CurveSet set = overSteps();
    set.curves.push_back(withLatest(
        {.name = tr("rate"),
         .colour = theme_.curve(1),
         .points = traced(history_.steps(), &train::StepEvent::step, &train::StepEvent::learningRate)}));
    return set;
}

CurveSet RunCurves::gradientNorm() const {
    return rawAndSmoothed(traced(history_.steps(), &train::StepEvent::step, &train::StepEvent::gradNorm),
                          theme_.curve(3));
}

CurveSet RunCurves::blankShare() const {
    if (!history_.steps().empty() && std::isnan(history_.steps().back().blankShare)) {
        return overSteps();  // A classifier has no blank.
    }
    return rawAndSmoothed(
        traced(history_.steps(), &train::StepEvent::step, &train::StepEvent::blankShare, 100),
        theme_.curve(7));
}

CurveSet RunCurves::speed() const {
    const auto speedOf = [](const train::StepEvent& step) { return step.audioSeconds / step.stepSeconds; };
    return rawAndSmoothed(traced(history_.steps(), &train::StepEvent::step, speedOf), theme_.curve(2));
}

CurveSet RunCurves::load() const {
    CurveSet set = overTime();
    for (size_t rank = 0; rank < history_.usage().size(); ++rank) {
        train::Series load = traced(history_.usage()[rank].samples(), &train::UsageSample::seconds,
                                    &train::UsageSample::load, 100);
        if (std::ranges::any_of(load.y, [](double value) { return std::isfinite(value); })) {
            set.curves.push_back(
                {.name = shortDeviceName(history_.start().devices[rank]),
                 .colour = theme_.curve(rank),
                 .points = load.x.size() > kMostJaggedSamples ? train::smoothed(load) : std::move(load)});
        }
    }
    return set;
}

}  // namespace wavtune
