#include "core/train/run/run_history.h"

#include <algorithm>
#include <cmath>

#include "core/train/run/ranking.h"

namespace wavtune::train {
namespace {

constexpr size_t kStepsThatSetThePace = 50;
constexpr int64_t kMostStepsReserved = 1 << 20;

template <class Point>
void placeByStep(std::vector<Point>& curve, const Point& point) {
    if (curve.empty() || curve.back().step < point.step) {
        curve.push_back(point);
        return;
    }
    const auto place = std::ranges::lower_bound(curve, point.step, {}, &Point::step);
    if (place->step == point.step) {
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
                   [&](const ProfileEvent& event) { profile_ = event; },
                   [&](const ProgressEvent& event) {
                       const bool isDone = event.total > 0 && event.done >= event.total;
                       activity_ = isDone ? std::nullopt : std::optional<Progress>(event);
                   },
                   [&](const EvalEvent& event) {
                       place({event, timed.time});
                       activity_.reset();
                   },
                   [&](const CheckpointEvent& event) { note(Severity::Info, {"Saved " + event.path + "."}); },
                   [&](const UsageEvent& event) {
                       if (event.rank >= 0 && event.rank < std::ssize(usage_)) {
                           // The clock may be set back.
                           secondsRun_ = std::max(secondsRun_,
                                                  secondsBeforeStart_ + timed.time - startTime_.value_or(0));
                           usage_[event.rank].add(secondsRun_, event);
                       }
                   },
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

void RunHistory::applyWithoutMemory(const TimedEvent& timed) {
    if (!std::holds_alternative<MemoryEvent>(timed.event)) {
        apply(timed);
    }
}

void RunHistory::place(const RecordedEvaluation& evaluation) {
    if (evaluation.set.empty()) {
        placeByStep(evaluations_, evaluation);
        if (evaluation.best) {
            kept_ = evaluation;
        }
        return;
    }
    std::erase_if(otherEvaluations_,
                  [&](const EvalEvent& earlier) { return earlier.predictions == evaluation.predictions; });
    otherEvaluations_.push_back(evaluation);
}

void RunHistory::restart(const StartEvent& event, double time) {
    // A rank that has moved to another device begins a new curve.
    const auto moved = std::ranges::mismatch(start_.devices, event.devices).in1;
    usage_.resize(moved - start_.devices.begin());
    usage_.resize(event.devices.size());
    secondsBeforeStart_ = secondsRun_;
    start_ = event;
    startTime_ = time;
    end_.reset();
    failure_.clear();
    profile_ = {};
    activity_.reset();
    dropAfterStep(steps_, event.step);
    dropAfterStep(evaluations_, event.step);
    std::erase_if(otherEvaluations_, [&](const EvalEvent& other) { return other.step > event.step; });
    memory_.resize(event.devices.size());
    // Moving long curves would stall the window. Room that is never written to costs no memory.
    const auto expected = static_cast<size_t>(std::clamp<int64_t>(event.totalSteps, 0, kMostStepsReserved));
    steps_.reserve(expected);
    for (auto& curve : memory_) {
        dropAfterStep(curve, event.step);
        curve.reserve(std::min(expected, 8 * kMostStepsReserved / memory_.size()));
    }
}

int64_t RunHistory::currentStep() const {
    return steps_.empty() ? start_.step : std::max(start_.step, steps_.back().step);
}

std::optional<double> RunHistory::secondsLeft() const {
    if (steps_.empty()) {
        return std::nullopt;
    }
    // The first epoch after a start fills the feature cache, and later ones are faster by what that spares.
    const StepEvent& last = steps_.back();
    const double cacheFullAt =
        static_cast<double>(start_.step) + (last.epoch > 0 ? static_cast<double>(last.step) / last.epoch : 0);
    const auto isFilling = [&](const StepEvent& step) {
        return static_cast<double>(step.step) <= cacheFullAt;
    };
    double seconds = 0;
    int timedSteps = 0;
    for (const StepEvent& step : std::span(steps_).last(std::min(steps_.size(), kStepsThatSetThePace))) {
        // Steps from before a resume may have run on other devices.
        if (step.step > start_.step && std::isfinite(step.stepSeconds)) {
            seconds += step.stepSeconds * (isFilling(step) && !isFilling(last) ? 1 - start_.cachedShare : 1);
            ++timedSteps;
        }
    }
    if (timedSteps == 0) {
        return std::nullopt;
    }
    const double stepsLeft = static_cast<double>(start_.totalSteps) - static_cast<double>(currentStep());
    double secondsPerStep = seconds / timedSteps;
    const double laterSteps =
        isFilling(last) ? std::max(0.0, static_cast<double>(start_.totalSteps) - cacheFullAt) : 0;
    const double spared = laterSteps * secondsPerStep * start_.cachedShare;
    if (!evaluations_.empty() && evaluations_.back().step > start_.step && evaluations_.back().runtime > 0) {
        const int64_t before = evaluations_.size() > 1 ? evaluations_.rbegin()[1].step : 0;
        const double interval = static_cast<double>(evaluations_.back().step) - static_cast<double>(before);
        secondsPerStep += evaluations_.back().runtime / std::max(1.0, interval);
    }
    return std::max(0.0, stepsLeft * secondsPerStep - spared);
}

const RecordedEvaluation* RunHistory::bestEvaluation() const {
    if (kept_) {
        return &*kept_;
    }
    const auto first =
        std::ranges::min_element(evaluations_, {}, [](const EvalEvent& scores) { return rankOf(scores); });
    return first != evaluations_.end() && std::isfinite(defaultCostOf(*first)) ? &*first : nullptr;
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

}  // namespace wavtune::train
