#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/config/places.h"
#include "core/train/run/event_log.h"
#include "core/train/run/known_runs.h"
#include "core/train/run/run_history.h"
#include "core/train/run/run_state.h"
#include "core/train/run/series.h"

namespace wavtune::train {

/// What a person calls a run, and has noted of it. The folder keeps its name, since other runs refer to that.
struct RunLabel {
    std::string name;
    std::string note;

    static void fields(auto& self, auto visit) {
        visit("name", self.name);
        visit("note", self.note);
    }
};

/// What a list of runs, a comparison or `wavtune status` needs of one run. Its size does not grow with the
/// steps.
struct RunSummary {
    fs::path folder;
    RunLabel label;
    RunState state = RunState::Opening;
    StartEvent start;
    std::optional<double> startTime;  ///< Unix seconds, of the newest start
    int64_t step = 0;
    std::optional<double> secondsLeft;  ///< while it runs
    Series loss;                        ///< smoothed, and thinned to about a thousand points
    std::vector<RecordedEvaluation> evaluations;
    std::vector<RecordedEvaluation> otherEvaluations;
    std::optional<EvalEvent> best;                 ///< see RunHistory::bestEvaluation
    std::vector<std::optional<UsageEvent>> usage;  ///< per rank, while it runs
    std::vector<std::string> warnings;             ///< the newest few
    /// Why it failed, or why the newest attempt to start it did.
    std::string failure;
    Json options;                  ///< `run.json`; null if that cannot be read
    std::vector<fs::path> models;  ///< see modelsIn

    std::string name() const { return label.name.empty() ? folder.filename().native() : label.name; }
    bool canResume() const {
        return isCutShort(state) && !options.is_null() &&
               (start.totalSteps > 0 || config::transcribes(options));
    }

    static void fields(auto& self, auto visit) {
        visit("folder", self.folder);
        visit("label", self.label);
        visit("state", self.state);
        visit("start", self.start);
        visit("start_time", self.startTime);
        visit("step", self.step);
        visit("seconds_left", self.secondsLeft);
        visit("loss", self.loss);
        visit("evaluations", self.evaluations);
        visit("other_evaluations", self.otherEvaluations);
        visit("best", self.best);
        visit("usage", self.usage);
        visit("warnings", self.warnings);
        visit("failure", self.failure);
        visit("options", self.options);
        visit("models", self.models);
    }
};

/// The run's model folders that are there now: the best model, the final one, then the newest checkpoints.
std::vector<fs::path> modelsIn(const RunFolder& folder);

/// Reads the whole event log.
RunSummary summarizeRun(const RunFolder& folder);

/// Keeps the summaries of the known runs up to date, reading only what has changed. Any thread may call it,
/// one at a time.
class RunCatalog {
public:
    /// The newest run first. Runs whose logs are not read after `seconds` are `Opening`; call again for
    /// those.
    std::vector<RunSummary> refresh(double seconds = INFINITY);

private:
    struct Entry {
        /// Dropped, with the history, once the run has ended.
        std::optional<RunFollower> follower;
        RunHistory history;
        std::string stamp;
        RunSummary summary;
    };

    std::map<std::string, Entry> entries_;
};

/// The names of the options whose values are not the same in all `runs`, in the options table's order. The
/// output folder is not among them.
std::vector<std::string> differingOptions(const std::vector<const RunSummary*>& runs);

}  // namespace wavtune::train
