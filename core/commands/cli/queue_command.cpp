
#include "core/base/error.h"
#include "core/base/format.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/terminal.h"
#include "core/launch/queue/queue_runner.h"

namespace wavtune::commands {
namespace {

int64_t parseQueueId(const std::string& word) {
    const std::optional<int64_t> id = parseNumber<int64_t>(word);
    if (!id) {
        throw InputError("{:.80} is not the number of a queued run; `wavtune queue` lists them", word);
    }
    return *id;
}

const char* queueStateWord(const launch::QueuedRun& run) {
    return run.isWaiting() ? "waiting" : run.failure.empty() ? "starting" : "failed";
}

Json queueAsJson(const launch::RunQueue& queue) {
    Json runs = Json::array();
    for (const launch::QueuedRun& run : queue.runs) {
        runs.push_back({{"id", run.id},
                        {"state", queueStateWord(run)},
                        {"devices", run.setting("devices")},
                        {"output_dir", run.setting("output_dir")},
                        {"error", run.failure.empty() ? Json() : Json(run.failure)}});
    }
    return {{"runs", runs}, {"halted", queue.isHalted()}};
}

void printQueue(const launch::RunQueue& queue) {
    if (queue.runs.empty()) {
        fmt::print("The queue is empty. `wavtune train ... --queue` adds a run.\n");
        return;
    }
    constexpr const char* kRow = "{:>4}  {:<10}{:<10} {}\n";
    fmt::print(kRow, "id", "state", "devices", "folder");
    for (const launch::QueuedRun& run : queue.runs) {
        fmt::print(kRow, run.id, queueStateWord(run), printable(run.setting("devices")),
                   printable(run.setting("output_dir")));
        if (!run.failure.empty()) {
            fmt::print("      {}\n", printable(run.failure));
        }
    }
    if (queue.isHalted()) {
        fmt::print("The queue has halted, as it does at a reboot. `wavtune queue start` goes on with it.\n");
    }
}

}  // namespace

void queueJob(const config::Options& options, const config::CommandLine& line) {
    const int64_t id = launch::enqueueRun(siblingProgram("wavtune"), options);
    Terminal().info(fmt::format(
        "Queued as run {}. It starts when its devices are free; `wavtune queue` lists the queue.", id));
    if (line.hasSwitch("json")) {
        fmt::print("{}\n", toLine({{"id", id}, {"output_dir", options.text("output_dir")}}));
    }
}

void queueCommand(const config::CommandLine& line) {
    const std::vector<std::string>& words = line.positionals();
    const auto asks = [&words](std::string_view action, size_t count) {
        return words.size() == count && words.front() == action;
    };
    if (asks("run", 1)) {
        launch::runQueue(siblingProgram("wavtune"));
        return;
    }
    if (asks("start", 1)) {
        launch::wakeQueue(siblingProgram("wavtune"));
    } else if (asks("remove", 2)) {
        launch::removeFromQueue(parseQueueId(words[1]));
    } else if (asks("first", 2)) {
        launch::moveToFrontOfQueue(parseQueueId(words[1]));
    } else if (!words.empty()) {
        throw InputError(
            "queue takes remove ID, first ID, start, run, or nothing; `wavtune train ... --queue` adds a "
            "run");
    }
    const launch::RunQueue queue = launch::readQueue();
    line.hasSwitch("json") ? fmt::print("{}\n", toLine(queueAsJson(queue))) : printQueue(queue);
}

}  // namespace wavtune::commands
