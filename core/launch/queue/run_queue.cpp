#include "core/launch/queue/run_queue.h"

#include <algorithm>
#include <csignal>

#include <unistd.h>

#include "core/launch/control/run_start.h"
#include "core/launch/queue/queue_runner.h"
#include "core/platform/devices/usage.h"
#include "core/train/run/state_file.h"

namespace wavtune::launch {
namespace {

/// No secret is among them, as they are written to the queue's file.
constexpr std::array kQueuedVariables = {"CUDA_VISIBLE_DEVICES", "NCCL_DEBUG",   "NCCL_P2P_DISABLE",
                                         "OMP_NUM_THREADS",      "HF_HOME",      "HF_HUB_CACHE",
                                         "HF_HUB_OFFLINE",       "WAVTUNE_CACHE"};

/// Machines that share a home folder do not share their devices.
fs::path queueFile() {
    return stateFolder() / fmt::format("queue-{}.json", platform::hostName());
}

void startRunnerIfHalted(RunQueue& queue, const fs::path& trainer) {
    if (queue.isHalted()) {
        queue.runner = train::RunProcess(trainer, {"queue", "run"});
    }
}

}  // namespace

QueuedRun QueuedRun::of(const config::Options& options) {
    options.require("output_dir");
    if (options.has("token")) {
        throw InputError(
            "a queued run cannot keep --token, which is never written down; use HF's token file");
    }
    QueuedRun run{.directory = fs::current_path()};
    for (const config::OptionSpec& spec : config::optionTable()) {
        if (options.value(spec.name) != spec.fallback) {
            run.settings[std::string(spec.name)] = options.value(spec.name);
        }
    }
    for (const char* name : kQueuedVariables) {
        if (const char* value = std::getenv(name)) {
            run.variables[name] = value;
        }
    }
    return run;
}

std::string QueuedRun::setting(std::string_view name) const {
    const std::string key(name);
    const Json& value = settings.contains(key) ? settings.at(key) : config::requireOption(name).fallback;
    return value.is_string() ? value.get<std::string>() : "";
}

config::Options QueuedRun::options() const {
    config::Options options;
    for (const auto& [name, value] : settings.items()) {
        options.set(name, value, directory);
    }
    return options;
}

EnvironmentChanges QueuedRun::environment() const {
    EnvironmentChanges changes;
    for (const char* name : kQueuedVariables) {
        changes[name] = variables.contains(name) ? std::optional(variables.at(name)) : std::nullopt;
    }
    return changes;
}

bool RunQueue::hasWork() const {
    return !sweeps.empty() ||
           std::ranges::any_of(runs, [](const QueuedRun& run) { return run.failure.empty(); });
}

RunQueue readQueue() {
    return train::loadStateFile<RunQueue>(queueFile());
}

std::vector<QueuedRun>::iterator requireQueued(RunQueue& queue, int64_t id) {
    const auto found = std::ranges::find(queue.runs, id, &QueuedRun::id);
    if (found == queue.runs.end()) {
        throw InputError("the queue has no run {}; it may have begun. `wavtune queue` lists the runs", id);
    }
    return found;
}

void changeQueue(const std::function<void(RunQueue&)>& change) {
    train::changeStateFile<RunQueue>(queueFile(), change);
}

int64_t enqueueRun(const fs::path& trainer, const config::Options& options) {
    const QueuedRun run = QueuedRun::of(options);
    checkOutputFolder(options);
    wantedDevices(run, needsGpuSurvey(run) ? platform::surveyGpus() : platform::GpuSurvey());
    int64_t id = 0;
    changeQueue([&](RunQueue& queue) { id = addToQueue(queue, trainer, run); });
    return id;
}

int64_t addToQueue(RunQueue& queue, const fs::path& trainer, QueuedRun run) {
    const auto sharesFolder = [&](const QueuedRun& other) {
        return other.setting("output_dir") == run.setting("output_dir");
    };
    // This is the mended form of a run that could not begin.
    std::erase_if(queue.runs,
                  [&](const QueuedRun& other) { return sharesFolder(other) && !other.failure.empty(); });
    if (std::ranges::any_of(queue.runs, sharesFolder)) {
        throw InputError("a run in the queue already writes to {}; choose another --output_dir",
                         run.setting("output_dir"));
    }
    run.id = ++queue.lastId;
    queue.runs.push_back(std::move(run));
    startRunnerIfHalted(queue, trainer);
    return queue.lastId;
}

void wakeQueue(const fs::path& trainer) {
    changeQueue([&trainer](RunQueue& queue) { startRunnerIfHalted(queue, trainer); });
}

void removeFromQueue(int64_t id) {
    changeQueue([id](RunQueue& queue) {
        const auto run = requireQueued(queue, id);
        run->process.signal(SIGTERM);
        queue.runs.erase(run);
    });
}

void moveToFrontOfQueue(int64_t id) {
    changeQueue([id](RunQueue& queue) {
        const auto run = requireQueued(queue, id);
        std::rotate(queue.runs.begin(), run, run + 1);
    });
}

}  // namespace wavtune::launch
