#include "core/run/run_history.h"

#include <algorithm>
#include <cmath>

namespace wavtune {
namespace {

constexpr size_t kStepsThatSetThePace = 50;

template <class Point>
void placeByStep(std::vector<Point>& curve, const Point& point) {
    const auto place = std::ranges::lower_bound(curve, point.step, {}, &Point::step);
    if (place != curve.end() && place->step == point.step) {
        *place = point;
    } else {
        curve.insert(place, point);
    }
}

template <class Point>
void dropAfterStep(std::vector<Point>& curve, int64_t step) {
    curve.erase(std::ranges::upper_bound(curve, step, {}, &Point::step), curve.end());
}

}  // namespace

void RunHistory::apply(const TimedEvent& timed) {
    const auto note = [&](Severity severity, const Message& event) {
        notices_.push_back({timed.time, severity, event.message});
    };
    std::visit(Overloaded{
                   [&](const StartEvent& event) { restart(event, timed.time); },
                   [&](const StepEvent& event) {
                       placeByStep(steps_, event);
                       activity_.reset();
                   },
                   [&](const MemoryEvent& event) {
                       if (event.rank >= 0 && event.rank < std::ssize(memory_)) {
                           placeByStep(memory_[event.rank], event);
                       }
                   },
                   [&](const ProgressEvent& event) {
                       const bool isDone = event.total > 0 && event.done >= event.total;
                       activity_ = isDone ? std::nullopt : std::optional<Progress>(event);
                   },
                   [&](const EvalEvent& event) {
                       placeByStep(evaluations_, RecordedEvaluation{event, timed.time});
                       activity_.reset();
                   },
                   [](const CheckpointEvent&) {},
                   [](const UsageEvent&) {},
                   [&](const InfoEvent& event) { note(Severity::Info, event); },
                   [&](const WarningEvent& event) { note(Severity::Warning, event); },
                   [&](const ErrorEvent& event) {
                       note(Severity::Error, event);
                       if (failure_.empty()) {
                           failure_ = event.message;
                       }
                   },
                   [&](const EndEvent& event) {
                       end_ = event;
                       activity_.reset();
                   },
               },
               timed.event);
}

void RunHistory::restart(const StartEvent& event, double time) {
    start_ = event;
    startTime_ = time;
    end_.reset();
    failure_.clear();
    activity_.reset();
    dropAfterStep(steps_, event.step);
    dropAfterStep(evaluations_, event.step);
    memory_.resize(event.devices.size());
    for (auto& curve : memory_) {
        dropAfterStep(curve, event.step);
    }
}

int64_t RunHistory::currentStep() const {
    return steps_.empty() ? start_.step : std::max(start_.step, steps_.back().step);
}

std::optional<double> RunHistory::secondsLeft() const {
    double seconds = 0;
    int timedSteps = 0;
    for (const StepEvent& step : std::span(steps_).last(std::min(steps_.size(), kStepsThatSetThePace))) {
        // Steps from before a resume may have run on other devices.
        if (step.step > start_.step && std::isfinite(step.stepSeconds)) {
            seconds += step.stepSeconds;
            ++timedSteps;
        }
    }
    if (timedSteps == 0) {
        return std::nullopt;
    }
    const double stepsLeft = static_cast<double>(start_.totalSteps) - static_cast<double>(currentStep());
    return std::max(0.0, stepsLeft) * seconds / timedSteps;
}

const RecordedEvaluation* RunHistory::lowestWer() const {
    const RecordedEvaluation* lowest = nullptr;
    for (const RecordedEvaluation& evaluation : evaluations_) {
        if (std::isfinite(evaluation.wer) && (lowest == nullptr || evaluation.wer < lowest->wer)) {
            lowest = &evaluation;
        }
    }
    return lowest;
}

std::vector<double> smoothCurve(std::span<const double> values, double keep) {
    std::vector<double> smooth(values.begin(), values.end());
    double sum = 0;
    double weight = 0;
    for (double& value : smooth) {
        if (std::isfinite(value)) {
            sum = keep * sum + value;
            weight = keep * weight + 1;
            value = sum / weight;
        }
    }
    return smooth;
}

}  // namespace wavtune
