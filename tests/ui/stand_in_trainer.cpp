#include "tests/ui/stand_in_trainer.h"

#include <chrono>
#include <thread>

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/stop_signal.h"
#include "core/commands/demo/demo.h"
#include "core/launch/output/replacement.h"
#include "core/launch/queue/queue_runner.h"
#include "core/train/run/event_log.h"
#include "core/train/run/predictions.h"
#include "core/train/run/run_folder.h"
#include "core/train/run/run_process.h"

namespace wavtune::test {
namespace {

/// False once a stop is asked for, or the test that started this process has died.
bool standInGoesOn() {
    static const pid_t kTest = std::stoi(environmentValue("STAND_IN_TEST_PID"));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return stopSignal() == 0 && kill(kTest, 0) == 0;
}

void actOutDemo(const RunFolder& folder) {
    const FileDescriptor lock = folder.lock();
    writePredictions(folder.root() / "0.jsonl",
                     {{.audio = "a.wav", .text = "ciao", .predictedText = "chow"}});
    writePredictions(folder.root() / "1.jsonl",
                     {{.audio = "a.wav", .text = "ciao", .predictedText = "ciao"}});
    EventWriter events(folder.events());
    events.write(StartEvent{0, 1, "tiny", {"CPU"}});
    events.info("Speech: " + std::string(kDemoCredit));
    events.write(EvalEvent{.step = 0, .wer = 0.95, .cer = 0.35, .predictions = "0.jsonl"});
    events.write(StepEvent{.step = 1, .loss = 1});
    events.write(EvalEvent{.step = 1, .wer = 0.4, .cer = 0.125, .predictions = "1.jsonl"});
    events.write(EndEvent{"finished"});
}

void actOutTraining(const Json& config, bool resumes) {
    if (config.at("max_steps") == 13) {
        throw InputError("<b>train.csv</b> has no usable clip");
    }
    const RunFolder folder(config.at("output_dir").get<std::string>());
    const FileDescriptor lock = folder.lock();
    if (!resumes) {
        Replacement({.folder = folder.root(), .writer = Writer::Training, .overwrites = true}).carryOut();
        writeJson(folder.config(), config);
    }
    int64_t step = folder.checkpointSteps().empty() ? 0 : folder.checkpointSteps().back();
    EventWriter events(folder.events());
    events.write(StartEvent{step, config.at("max_steps"), "tiny", {"CPU"}});
    const auto save = [&] {
        fs::create_directory(folder.checkpoint(step));
        events.write(CheckpointEvent{step, folder.checkpoint(step).filename()});
    };
    while (step < config.at("max_steps") && standInGoesOn()) {
        events.write(StepEvent{.step = ++step, .loss = resumes ? 1.0 : 2.0, .stepSeconds = 0.02});
        if (takeSaveRequest()) {
            save();
        }
    }
    save();
    events.write(step == config.at("max_steps") ? EndEvent{"finished"}
                                                : EndEvent{"stopped", kExitSignalBase + stopSignal()});
}

}  // namespace

int runStandInTrainer(const std::vector<std::string>& arguments) {
    catchStopSignals();
    try {
        if (arguments.at(0) == "queue") {
            runQueue(fs::read_symlink("/proc/self/exe"));
            return 0;
        }
        fmt::print(stderr, "Reading audio headers: 1 of 2\nReading audio headers: 2 of 2\n");
        while (standInGoesOn() && fs::exists(standInHoldFile())) {
        }
        throwIfStopped();
        if (arguments.at(0) == "demo") {
            actOutDemo(RunFolder(arguments.at(2)));
        } else {
            const std::vector<std::string> flags(arguments.begin() + 2, arguments.end());
            actOutTraining(readJsonObject(arguments.at(1)),
                           flags == std::vector<std::string>{"--resume_from_checkpoint", "true"});
        }
        return 0;
    } catch (const std::exception& error) {
        recordLaunchEvent(ErrorEvent{{error.what()}});
        fmt::print(stderr, "error: {}\n", error.what());
        return exitStatusOf(error);
    }
}

}  // namespace wavtune::test
