#include "core/cli/run_supervisor.h"

#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/job/run_start.h"
#include "core/launch/worker_group.h"
#include "core/run/event_log.h"
#include "core/run/tensorboard.h"

namespace wavtune {
namespace {

StartEvent startOf(const Job& job) {
    StartEvent start{job.state.step, job.state.totalSteps, job.options.text("model_name_or_path")};
    for (const Device& device : job.devices) {
        start.devices.push_back(device.label);
    }
    return start;
}

void recordFailure(EventWriter& events, const std::exception& error) {
    const bool stopped = dynamic_cast<const Stopped*>(&error) != nullptr;
    try {
        if (!stopped) {
            events.write(ErrorEvent{{error.what()}});
        }
        events.write(EndEvent{stopped ? "stopped" : "failed", exitStatusOf(error)});
    } catch (const std::system_error&) {
        // A full disk must not hide the first cause.
    }
}

}  // namespace

void RunSupervisor::note(const Event& event) {
    terminal_.show(event);
    earlyNotes_.push_back(event);
}

void RunSupervisor::run(const Job& job, bool showsScores) {
    throwIfStopped();
    const FileDescriptor lock = openRunFolder(job);
    const RunFolder folder = job.folder();
    EventWriter events(folder.events());
    const StartEvent start = startOf(job);
    events.write(start);
    for (const Event& event : earlyNotes_) {
        events.write(event);
    }
    terminal_.show(start);

    EventReader reader(folder.events(), static_cast<int64_t>(fs::file_size(folder.events())));
    std::optional<TensorBoardWriter> tensorBoard;
    if (!job.train.empty()) {
        tensorBoard.emplace(folder.tensorBoard());
    }
    const auto follow = [&] {
        for (const TimedEvent& timed : reader.poll()) {
            if (showsScores || !std::holds_alternative<EvalEvent>(timed.event)) {
                terminal_.show(timed.event);
            }
            if (tensorBoard) {
                tensorBoard->add(timed);
            }
        }
    };
    try {
        runWorkers(job, follow);
    } catch (const std::exception& error) {
        recordFailure(events, error);
        follow();
        if (dynamic_cast<const Stopped*>(&error) != nullptr && !job.train.empty()) {
            terminal_.info(fmt::format("To go on: wavtune train {} --resume_from_checkpoint true",
                                       folder.config().string()));
        }
        throw;
    }
    follow();
    terminal_.clearStatus();
    events.write(EndEvent{"finished", 0});
}

}  // namespace wavtune
