#include "core/launch/queue/queue_runner.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include <fmt/format.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/reporter.h"
#include "core/base/stop_signal.h"
#include "core/base/stopwatch.h"
#include "core/launch/control/run_control.h"
#include "core/launch/queue/sweep_control.h"
#include "core/launch/workers/worker_setup.h"
#include "core/platform/devices/device_choice.h"
#include "core/train/run/run_summary.h"

namespace wavtune::launch {
namespace {

constexpr std::chrono::seconds kQueuePause(1);

/// Empty while a run is still choosing its devices, as any of them may be about to be taken. The driver alone
/// would not do: it lists a run only once that has loaded its model.
std::optional<std::multiset<std::string>> busyDevices(const platform::GpuSurvey& survey) {
    std::multiset<std::string> busy;
    for (const train::KnownRun& run : train::knownRuns()) {
        if (run.process.isAlive()) {
            if (run.devices.empty()) {
                return std::nullopt;
            }
            busy.insert(run.devices.begin(), run.devices.end());
        }
    }
    for (const platform::Gpu& gpu : survey.gpus) {
        if (gpu.occupant() != nullptr) {
            busy.insert(gpu.uuid);
        }
    }
    return busy;
}

/// Sets the run's failure if its process has ended without beginning it.
bool hasBegun(QueuedRun& run) {
    if (run.process.isNone() || !run.failure.empty()) {
        return false;
    }
    if (run.goesToSlurm()) {
        return true;
    }
    const train::RunFolder folder(run.setting("output_dir"));
    if (run.process.isAlive()) {
        return folder.owner() == run.process.pid();
    }
    if (train::summarizeRun(folder).startTime.value_or(0) >= run.process.launchTime()) {
        return true;
    }
    const std::string cause = run.process.failure();
    run.failure = cause.empty() ? "it was stopped before it began" : cause;
    return false;
}

void startWhatFits(RunQueue& queue, const fs::path& trainer, const platform::GpuSurvey& survey,
                   const std::multiset<std::string>& busy) {
    std::vector<QueuedRun*> waiting;
    std::vector<WantedDevices> wishes;
    for (QueuedRun& run : queue.runs) {
        try {
            if (run.isWaiting()) {
                wishes.push_back(wantedDevices(run, survey));
                waiting.push_back(&run);
            }
        } catch (const InputError& error) {
            run.failure = error.what();
        }
    }
    const std::vector<std::vector<std::string>> grants = grantDevices(wishes, busy);
    for (size_t i = 0; i < waiting.size(); ++i) {
        if (grants[i].empty() && !waiting[i]->goesToSlurm()) {
            continue;
        }
        QueuedRun& run = *waiting[i];
        EnvironmentChanges environment = run.environment();
        try {
            config::Options options = run.options();
            const bool onCpu = std::ranges::count(grants[i], train::kCpuClaim) > 0;
            if (wishes[i].count > 0) {
                options.set("devices", onCpu ? "cpu" : "auto");
            }
            if (wishes[i].count > 0 && onCpu && !environment["OMP_NUM_THREADS"]) {
                environment["OMP_NUM_THREADS"] =
                    std::to_string(std::max<size_t>(1, allowedCores().size() / wishes[i].ids.size()));
            } else if (!onCpu &&
                       (wishes[i].takesAnyFree || wishes[i].count > 0)) {  // Its run.json then says auto.
                environment["CUDA_VISIBLE_DEVICES"] = fmt::format("{}", fmt::join(grants[i], ","));
            }
            run.process = startRun(trainer, options, environment, grants[i]);
        } catch (const InputError& error) {
            run.failure = error.what();
        }
    }
}

/// `survey` is null if no waiting run needed one when the runner last looked.
bool advanceWith(const fs::path& trainer, const platform::GpuSurvey* survey) {
    bool hasWork = false;
    changeQueue([&](RunQueue& queue) {
        for (auto run = queue.runs.begin(); run != queue.runs.end();) {
            run = hasBegun(*run) ? queue.runs.erase(run) : run + 1;
        }
        const platform::GpuSurvey none;
        const platform::GpuSurvey& gpus = survey != nullptr ? *survey : none;
        const bool isInformed = survey != nullptr || std::ranges::none_of(queue.runs, needsGpuSurvey);
        if (const auto busy = busyDevices(gpus); busy && isInformed) {
            startWhatFits(queue, trainer, gpus, *busy);
        }
        hasWork = queue.hasWork();
        // Under the same lock, so that whoever adds a run next starts a new runner.
        if (!hasWork) {
            queue.runner = {};
        }
    });
    return hasWork;
}

}  // namespace

bool needsGpuSurvey(const QueuedRun& run) {
    return run.isWaiting() && !run.goesToSlurm() && !run.setting("devices").starts_with("cpu");
}

WantedDevices wantedDevices(const QueuedRun& run, const platform::GpuSurvey& survey) {
    if (run.goesToSlurm()) {
        return {};
    }
    const auto restriction = run.variables.find("CUDA_VISIBLE_DEVICES");
    const platform::GpuSurvey visible =
        restriction != run.variables.end() ? platform::keepVisibleGpus(survey, restriction->second) : survey;
    const std::string request = run.setting("devices");
    WantedDevices wanted{.takesAnyFree = request == "auto" && !visible.gpus.empty(),
                         .count = run.deviceCount};
    SilentReporter silent;
    for (const platform::Device& device :
         platform::chooseDevices(wanted.takesAnyFree ? "all" : request, visible, silent)) {
        wanted.ids.emplace_back(device.isGpu() ? device.uuid : train::kCpuClaim);
    }
    return wanted;
}

std::vector<std::vector<std::string>> grantDevices(const std::vector<WantedDevices>& wishes,
                                                   std::multiset<std::string> busy) {
    std::vector<std::vector<std::string>> grants;
    for (const WantedDevices& wish : wishes) {
        std::vector<std::string> free = wish.ids;
        if (wish.count > 0) {
            for (const std::string& id : busy) {
                if (const auto taken = std::ranges::find(free, id); taken != free.end()) {
                    free.erase(taken);
                }
            }
            free.resize(std::ssize(free) >= wish.count ? wish.count : 0);
        } else {
            std::erase_if(free, [&busy](const std::string& id) { return busy.contains(id); });
            free.resize(wish.takesAnyFree || free.size() == wish.ids.size() ? free.size() : 0);
        }
        const std::vector<std::string>& held = wish.count > 0 && !free.empty() ? free : wish.ids;
        busy.insert(held.begin(), held.end());
        grants.push_back(std::move(free));
    }
    return grants;
}

bool advanceQueue(const fs::path& trainer, const platform::GpuSurvey& survey) {
    return advanceWith(trainer, &survey);
}

void runQueue(const fs::path& trainer) {
    changeQueue([](RunQueue& queue) {
        if (queue.runner.isAlive() && queue.runner.pid() != getpid()) {
            throw InputError("process {} is already running the queue", queue.runner.pid());
        }
        queue.runner = train::RunProcess::current();
    });
    Stopwatch sinceSteering;
    double steeringSeconds = 0;
    // Waking the driver can take seconds, so it is done only when needed, and outside the lock.
    while (std::ranges::any_of(readQueue().runs, needsGpuSurvey)
               ? advanceQueue(trainer, platform::surveyGpus())
               : advanceWith(trainer, nullptr)) {
        // Steering reads the trials' whole logs, so with long ones it is done less often.
        if (const Stopwatch spent; sinceSteering.seconds() > 20 * steeringSeconds) {
            for (const std::string& sweep : readQueue().sweeps) {
                steerSweep(trainer, sweep);
            }
            steeringSeconds = spent.seconds();
            sinceSteering = {};
        }
        std::this_thread::sleep_for(kQueuePause);
        throwIfStopped();
    }
}

}  // namespace wavtune::launch
