#include "core/launch/queue/sweep_control.h"

#include <csignal>

#include "core/base/folders.h"
#include "core/base/format.h"
#include "core/eval/analysis/evaluation_change.h"
#include "core/launch/control/run_control.h"
#include "core/train/run/state_file.h"

namespace wavtune::launch {
namespace {

/// More kills than this have a cause that would only come again, such as a lack of memory.
constexpr int64_t kMostTrialRestarts = 2;

/// What the trials learn from, and how. They may go on with other devices.
Json essenceOf(const Sweep& sweep) {
    Json trials = Json::array();
    for (const Trial& trial : sweep.trials) {
        Json& settings = trials.emplace_back(trial.run.settings);
        for (const config::OptionSpec& spec : config::optionTable()) {
            if (spec.group == config::OptionGroup::Hardware || spec.name == "output_dir") {
                settings.erase(std::string(spec.name));
            }
        }
    }
    return trials;
}

void changeTrial(const fs::path& folder, size_t index, const std::function<void(Trial&)>& change) {
    train::changeStateFile<Sweep>(Sweep::fileIn(folder),
                                  [&](Sweep& sweep) { change(sweep.trials.at(index)); });
}

/// The scores say so, and the difference is not down to the choice of clips.
bool isClearlyBehind(const train::RunSummary& trial, const train::RunSummary& rival) {
    const train::EvalEvent* lead = clearLeadOf(rival, trial);
    if (lead == nullptr) {
        return false;
    }
    const eval::EvaluationChange change =
        eval::compareEvaluations(eval::loadClipSet(rival.folder / lead->predictions),
                                 eval::loadClipSet(trial.folder / trial.evaluations.back().predictions));
    return (lead->accuracy ? change.wer : change.cer).isSignificant();
}

/// Returns whether any trial has yet to end.
bool steerTrials(const fs::path& trainer, const fs::path& folder) {
    const std::vector<TrialStatus> all = surveySweep(folder);
    const bool stopsLaggards = train::loadStateFile<Sweep>(Sweep::fileIn(folder)).stopsLaggards;
    bool goesOn = false;
    for (size_t index = 0; index < all.size(); ++index) {
        const TrialStatus& own = all[index];
        const auto leads = [&own](const TrialStatus& rival) { return isClearlyBehind(own.run, rival.run); };
        if (own.isQueued || train::isGoing(own.run.state)) {
            goesOn = true;
        }
        if (own.trial.isBehind || own.isQueued) {
            continue;
        }
        if (own.run.state == train::RunState::Running && stopsLaggards && std::ranges::any_of(all, leads)) {
            changeTrial(folder, index, [](Trial& trial) { trial.isBehind = true; });
            train::EventWriter(train::RunFolder(own.run.folder).events())
                .info("The sweep stops this trial, which is clearly behind another.");
            train::knownRunIn(own.run.folder).process.signal(SIGTERM);
        } else if (own.run.state == train::RunState::Crashed && own.trial.restarts < kMostTrialRestarts) {
            changeTrial(folder, index, [](Trial& trial) { ++trial.restarts; });
            changeQueue([&](RunQueue& queue) { addToQueue(queue, trainer, own.trial.run); });
            goesOn = true;
        }
    }
    return goesOn;
}

}  // namespace

const char* TrialStatus::stateWord() const {
    return isQueued                                                  ? "waiting"
           : trial.isBehind && run.state == train::RunState::Stopped ? "behind"
                                                                     : train::stateWord(run.state);
}

std::vector<TrialStatus> surveySweep(const fs::path& folder) {
    // The queue comes first: a trial that leaves it meanwhile then shows in its folder.
    const RunQueue queue = readQueue();
    std::vector<TrialStatus> all;
    for (const Trial& trial : train::loadStateFile<Sweep>(Sweep::fileIn(folder)).trials) {
        const train::RunFolder home(folder / fs::path(trial.name).filename());
        TrialStatus& status = all.emplace_back(TrialStatus{trial, train::summarizeRun(home)});
        if (!status.run.startTime && !train::isGoing(status.run.state) && status.run.failure.empty()) {
            status.run.state = train::RunState::None;
        }
        for (const QueuedRun& queued : queue.runs) {
            if (queued.setting("output_dir") == home.root() && queued.failure.empty()) {
                status.isQueued = true;
            } else if (queued.setting("output_dir") == home.root()) {
                status.run.state = train::RunState::Failed;
                status.run.failure = queued.failure;
            }
        }
    }
    return all;
}

void startSweep(const fs::path& trainer, const fs::path& folder, Sweep sweep) {
    if (const std::string reason = whyUnwritable(Sweep::fileIn(folder)); !reason.empty()) {
        throw InputError("cannot write to {}: {}; choose another --output_dir", folder.string(), reason);
    }
    if (!holdsSweep(folder) && !entriesIn(folder).empty()) {
        throw InputError("{} is not empty; choose a new --output_dir for the sweep", folder.string());
    }
    train::changeStateFile<Sweep>(Sweep::fileIn(folder), [&](Sweep& kept) {
        if (!kept.trials.empty() && essenceOf(kept) != essenceOf(sweep)) {
            throw InputError(
                "{} holds a sweep with other options or data; give those to go on with it, or choose a new "
                "--output_dir",
                folder.string());
        }
        for (size_t index = 0; index < kept.trials.size(); ++index) {
            sweep.trials[index].isBehind = kept.trials[index].isBehind && sweep.stopsLaggards;
        }
        kept = sweep;
    });
    const std::vector<TrialStatus> all = surveySweep(folder);
    changeQueue([&](RunQueue& queue) {
        queue.sweeps.insert(folder);
        for (const auto& [trial, run, isQueued] : all) {
            if (!isQueued && !trial.isBehind && !train::isGoing(run.state) &&
                run.state != train::RunState::Finished) {
                addToQueue(queue, trainer, trial.run);
            }
        }
    });
    wakeQueue(trainer);
}

void steerSweep(const fs::path& trainer, const fs::path& folder) {
    const int64_t lastId = readQueue().lastId;
    try {
        if (steerTrials(trainer, folder)) {
            return;
        }
    } catch (const InputError& error) {  // Its trials then run to their ends.
        fmt::print(stderr, "warning: {}\n", printable(error.what()));
    }
    changeQueue([&](RunQueue& queue) {
        if (queue.lastId == lastId) {  // Else the sweep may have been started again just now.
            queue.sweeps.erase(folder);
        }
    });
}

void stopSweep(const fs::path& folder) {
    changeQueue([&folder](RunQueue& queue) {
        queue.sweeps.erase(folder);
        std::erase_if(queue.runs, [&folder](const QueuedRun& run) {
            return fs::path(run.setting("output_dir")).parent_path() == folder;
        });
    });
    for (const TrialStatus& status : surveySweep(folder)) {
        train::knownRunIn(status.run.folder).process.signal(SIGTERM);
    }
}

}  // namespace wavtune::launch
