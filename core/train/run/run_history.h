#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/train/run/events.h"
#include "core/train/run/series.h"

namespace wavtune::train {

enum class Severity { Info, Warning, Error };

struct Notice {
    double time = 0;  ///< Unix seconds
    Severity severity = Severity::Info;
    std::string message;
};

struct RecordedEvaluation : EvalEvent {
    double time = 0;  ///< Unix seconds; tells it from an earlier evaluation of the same step

    static void fields(auto& self, auto visit) {
        EvalEvent::fields(self, visit);
        visit("time", self.time);
    }
};

/// A run's events, folded into curves. Each curve rises by step and holds a step once: after a resume, the
/// later event for a step stands.
class RunHistory {
public:
    void apply(const TimedEvent& timed);
    /// For readers that draw no memory curves, which take the most room.
    void applyWithoutMemory(const TimedEvent& timed);

    /// The newest start, which names the devices and the total of steps.
    const StartEvent& start() const { return start_; }
    /// When that start came, in Unix seconds; empty before the first.
    std::optional<double> startTime() const { return startTime_; }
    /// Empty unless the newest start has ended.
    const std::optional<EndEvent>& end() const { return end_; }
    /// The first error since the newest start, as later ones tend to be its consequences.
    const std::string& failure() const { return failure_; }
    /// Long work other than an update, such as an evaluation, while it lasts.
    const std::optional<Progress>& activity() const { return activity_; }

    const std::vector<StepEvent>& steps() const { return steps_; }
    /// A curve per rank.
    const std::vector<std::vector<MemoryEvent>>& memory() const { return memory_; }
    /// A curve per rank, by time. Empty curves for a run that has no `usage` events.
    const std::vector<UsageCurve>& usage() const { return usage_; }
    /// The newest; it has no parts unless the run is profiled.
    const ProfileEvent& profile() const { return profile_; }
    const std::vector<RecordedEvaluation>& evaluations() const { return evaluations_; }
    /// Those of named sets, the test set and the averaged model, in the order that they came.
    const std::vector<RecordedEvaluation>& otherEvaluations() const { return otherEvaluations_; }
    const std::vector<Notice>& notices() const { return notices_; }

    int64_t currentStep() const;
    /// At the pace of the recent updates and evaluations; empty before the first.
    std::optional<double> secondsLeft() const;
    /// That of the model in best/. Until there is one, the first by rankOf, or null.
    const RecordedEvaluation* bestEvaluation() const;

private:
    void place(const RecordedEvaluation& evaluation);
    void restart(const StartEvent& event, double time);

    StartEvent start_;
    std::optional<double> startTime_;
    std::optional<EndEvent> end_;
    std::string failure_;
    std::optional<Progress> activity_;
    std::vector<StepEvent> steps_;
    std::vector<std::vector<MemoryEvent>> memory_;
    std::vector<UsageCurve> usage_;
    ProfileEvent profile_;
    double secondsBeforeStart_ = 0;  ///< of running, up to the newest start
    double secondsRun_ = 0;
    std::vector<RecordedEvaluation> evaluations_;
    std::vector<RecordedEvaluation> otherEvaluations_;
    std::optional<RecordedEvaluation> kept_;  ///< like best/, it outlasts a return to an earlier step
    std::vector<Notice> notices_;
};

/// An exponential moving average with no bias towards zero at its start. `keep` is the past's share, in
/// [0, 1). A non-finite value stays as it is, and leaves no trace in the rest.
std::vector<double> smoothCurve(std::span<const double> values, double keep);

}  // namespace wavtune::train
