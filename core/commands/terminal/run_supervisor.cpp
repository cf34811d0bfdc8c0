#include "core/commands/terminal/run_supervisor.h"

#include <numeric>

#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/eval/archive/archive.h"
#include "core/launch/control/run_control.h"
#include "core/launch/control/run_start.h"
#include "core/launch/options/config_file.h"
#include "core/launch/prepare/prepare.h"
#include "core/launch/workers/watchdog.h"
#include "core/launch/workers/worker_group.h"
#include "core/train/run/event_log.h"
#include "core/train/run/run_summary.h"
#include "core/train/run/tensorboard.h"

namespace wavtune::commands {
namespace {

train::StartEvent startOf(const launch::Job& job) {
    train::StartEvent start{job.state.step, job.state.totalSteps, job.options.text("model_name_or_path")};
    start.origin = train::ownOrigin(job.folder().events());
    start.cachedShare = job.cachedShare;
    start.trainSeconds = launch::secondsOf(job.train);
    for (const platform::Device& device : job.devices) {
        start.devices.push_back(device.label);
    }
    return start;
}

launch::Job resumedFrom(const fs::path& checkpoint, launch::Job job) {
    job.resumes = true;
    job.renewsAdapters = false;
    job.weightsFolder = checkpoint;
    job.state = train::readTrainingState(checkpoint);
    std::iota(job.headRows.begin(), job.headRows.end(), 0);
    return job;
}

/// A run that holds its folder's lock. Everything that it shows goes through its event log.
class LiveRun : public launch::WorkerListener {
public:
    LiveRun(const launch::Job& job, Terminal& terminal, bool showsScores, const JobHooks& hooks,
            const std::vector<train::Event>& earlyNotes)
        : job_(job),
          folder_(job.folder()),
          events_(folder_.events()),
          terminal_(terminal),
          showsScores_(showsScores),
          hooks_(hooks) {
        events_.write(startOf(job));
        for (const train::Event& event : earlyNotes) {
            events_.write(event);
        }
        terminal_.show(startOf(job));
        reader_.emplace(folder_.events(), static_cast<int64_t>(fs::file_size(folder_.events())));
        if (!job.train.empty()) {
            tensorBoard_.emplace(folder_.tensorBoard());
        }
    }

    void info(const std::string& message) override { events_.info(message); }
    void warning(const std::string& message) override { events_.warning(message); }
    void progress(const Progress& update) override { events_.progress(update); }
    void usage(const train::UsageEvent& sample) override { events_.write(sample); }

    void tick() override {
        const std::vector<train::TimedEvent> events = reader_->poll();
        for (const train::TimedEvent& timed : events) {
            if (const auto* saved = std::get_if<train::CheckpointEvent>(&timed.event)) {
                lastCheckpoint_ = folder_.root() / saved->path;
            }
            if (const auto* update = std::get_if<train::ProgressEvent>(&timed.event)) {
                hooks_.progress(*update);
            }
            if (showsScores_ || !std::holds_alternative<train::EvalEvent>(timed.event)) {
                terminal_.show(timed.event);
            }
        }
        for (size_t i = 0; tensorBoard_ && i < events.size(); ++i) {
            tensorBoard_->add(events[i]);
        }
    }

    void seeThrough() {
        try {
            runBetweenHooks();
        } catch (const std::exception& error) {
            if (!isDiskFull(error)) {
                recordFailure(error);
                throw;
            }
            const std::string message = makeRoomAndExplain(error);
            recordFailure(std::runtime_error(message));
            throw std::runtime_error(message);
        }
        tick();
        terminal_.clearStatus();
        events_.write(train::EndEvent{"finished", 0});
    }

private:
    void runBetweenHooks() {
        hooks_.begin();
        try {
            runWithRestarts();
        } catch (const std::exception&) {
            hooks_.end();
            throw;
        }
        hooks_.end();
    }

    void runWithRestarts() {
        const int64_t allowed = job_.options.integer("max_restarts");
        std::optional<launch::Job> changed;  // A job holds all its clips, so it is copied only when need be.
        for (int64_t restarts = 0;;) {
            const launch::Job& tried = changed ? *changed : job_;
            try {
                launch::runWorkers(tried, *this);
                return;
            } catch (const launch::RankFailure& failure) {
                const bool blamesOwnKernels = dynamic_cast<const launch::KernelFault*>(&failure) != nullptr &&
                                              tried.options.text("kernels") == "auto";
                if ((!blamesOwnKernels && ++restarts > allowed) || stopSignal() != 0) {
                    throw;
                }
                tick();
                changed = lastCheckpoint_ ? resumedFrom(*lastCheckpoint_, tried) : tried;
                const train::StartEvent start = startOf(*changed);
                events_.write(start);
                if (blamesOwnKernels) {
                    changed->options.set("kernels", "aten");
                    warning(
                        fmt::format("Restarting from step {} with --kernels aten, as one of wavtune's own "
                                    "kernels may be at fault: {}.",
                                    start.step, failure.fault()));
                } else {
                    warning(fmt::format("Restart {} of {}, from step {}: {}.", restarts, allowed, start.step,
                                        failure.fault()));
                }
            }
        }
    }

    /// Deletes the half-written model, which leaves room for the last events.
    std::string makeRoomAndExplain(const std::exception& error) {
        std::error_code ignored;
        fs::remove_all(folder_.staging(), ignored);
        tensorBoard_.reset();
        tick();
        const fs::path kept = lastCheckpoint_.value_or(job_.resumes ? job_.weightsFolder : "");
        return fmt::format(
            "the disk is full ({}). {}; free some space{}", error.what(),
            kept.empty() ? "There is no checkpoint yet" : kept.string() + " is kept, and whole",
            job_.train.empty() ? "" : ", and go on with --resume_from_checkpoint true");
    }

    void recordFailure(const std::exception& error) {
        const bool stopped = dynamic_cast<const Stopped*>(&error) != nullptr;
        try {
            tick();
            if (!stopped) {
                events_.write(train::ErrorEvent{{error.what()}});
            }
            events_.write(train::EndEvent{stopped ? "stopped" : "failed", exitStatusOf(error)});
        } catch (const std::system_error&) {
            // A full disk must not hide the first cause.
        }
        if (stopped && (!job_.train.empty() || eval::Archive(folder_.root()).exists())) {
            terminal_.info("To go on: " + launch::resumeCommandOf(folder_));
        }
    }

    const launch::Job& job_;
    train::RunFolder folder_;
    train::EventWriter events_;
    Terminal& terminal_;
    bool showsScores_;
    const JobHooks& hooks_;
    std::optional<train::EventReader> reader_;
    std::optional<train::TensorBoardWriter> tensorBoard_;
    std::optional<fs::path> lastCheckpoint_;  ///< of those written since the start
};

}  // namespace

void RunSupervisor::note(const train::Event& event) {
    terminal_.show(event);
    earlyNotes_.push_back(event);
}

void RunSupervisor::run(const launch::Job& job, bool showsScores, const JobHooks& hooks) {
    throwIfStopped();
    const FileDescriptor lock = launch::openRunFolder(job);
    const auto listFiles = [&job] {
        try {
            launch::closeLedger(job.folder().root(),
                                job.train.empty() ? train::Writer::Evaluation : train::Writer::Training);
        } catch (const std::exception&) {  // They are then known by their names, as after a kill.
        }
    };
    try {
        LiveRun(job, terminal_, showsScores, hooks, earlyNotes_).seeThrough();
    } catch (const std::exception&) {
        listFiles();
        throw;
    }
    listFiles();
}

void listOwnRun(const config::Options& options, Reporter& reporter) {
    if (options.has("output_dir")) {
        train::rememberRun({options.text("output_dir"), train::RunProcess::current()}, reporter);
    }
}

void claimDevices(const launch::Job& job) {
    train::KnownRun run{job.folder().root(), train::RunProcess::current()};
    for (const platform::Device& device : job.devices) {
        run.devices.emplace_back(device.isGpu() ? device.uuid : train::kCpuClaim);
    }
    SilentReporter alreadyWarned;
    train::rememberRun(run, alreadyWarned);
}

bool isFromRun(const fs::path& folder) {
    std::error_code unreadable;
    return fs::exists(train::RunFolder(folder).config(), unreadable) ||
           (fs::exists(folder / "config.json", unreadable) &&
            fs::exists(train::RunFolder(folder / "..").config(), unreadable));
}

config::Options optionsToEvaluateAgain(const fs::path& folder) {
    const train::RunFolder own(folder);
    config::Options saved;
    launch::applyConfigFile(
        fs::exists(own.config()) ? own.config() : train::RunFolder(folder / "..").config(), saved);
    config::Options options;
    for (const config::OptionSpec& spec : config::optionTable()) {
        const bool isFurtherSet = spec.name == "eval_sets" || spec.name.starts_with("test_");
        if ((spec.group == config::OptionGroup::Data && !isFurtherSet) || spec.name == "cache_dir") {
            options.set(spec.name, saved.value(spec.name));
        }
    }
    // A run that is still training, or was stopped, has only its best model or its checkpoints so far.
    std::vector<fs::path> models = train::modelsIn(own);
    models.insert(models.begin(), folder);
    for (const fs::path& model : models) {
        if (fs::exists(model / "config.json")) {
            options.set("model_name_or_path", model.string());
            return options;
        }
    }
    if (!saved.flag("do_train")) {
        for (const char* name : {"model_name_or_path", "model_revision", "target_language"}) {
            options.set(name, saved.value(name));
        }
    }
    return options;
}

fs::path evaluateGreedily(config::Options options, RunSupervisor& supervisor) {
    options.set("do_train", false);
    options.set("do_eval", true);
    options.set("beam_width", 1);
    const launch::Job job = launch::prepareJob(options, supervisor);
    supervisor.run(job);
    return job.folder().predictions();
}

}  // namespace wavtune::commands
