#include "tests/support/wavtune_process.h"

#include <fstream>
#include <iterator>
#include <sstream>

#include <fmt/core.h>

#include "core/launch/workers/sockets.h"

namespace wavtune::test {

Arguments commandLine(const std::string& command, const Json& options) {
    Arguments arguments = {command};
    for (const auto& [name, value] : options.items()) {
        arguments.push_back("--" + name);
        arguments.push_back(value.is_string() ? value.get<std::string>() : value.dump());
    }
    return arguments;
}

Json with(Json base, const Json& changes) {
    base.merge_patch(changes);
    return base;
}

Arguments wavtuneProgram() {
    return {siblingProgram("wavtune")};
}

Arguments underTorchLauncher(const std::string& module, int ranks) {
    return {WAVTUNE_ORACLE_PYTHON,
            "-m",
            module,
            fmt::format("--nproc-per-node={}", ranks),
            "--master-addr=127.0.0.1",
            fmt::format("--master-port={}", freePort()),
            "--no-python",
            wavtuneProgram().front()};
}

int freePort() {
    return portOf(listenOn(kLoopback, 0));
}

bool isRunning(int pid) {
    std::string stat;
    return std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), stat) &&
           stat.find(") Z ") == std::string::npos;
}

std::vector<int> childrenOf(int pid) {
    std::vector<int> children;
    for (const auto& entry : fs::directory_iterator("/proc")) {
        std::ifstream stat(entry.path() / "stat");
        int child = 0;
        std::string name;
        char state = 0;
        int parent = 0;
        if (stat >> child >> name >> state >> parent && parent == pid) {
            children.push_back(child);
        }
    }
    return children;
}

std::set<std::string> listeningAddresses(const std::vector<int>& processes) {
    std::set<std::string> openFiles;
    for (const int pid : processes) {
        for (const auto& entry : fs::directory_iterator(fmt::format("/proc/{}/fd", pid))) {
            std::error_code closed;
            openFiles.insert(fs::read_symlink(entry, closed));
        }
    }
    std::set<std::string> addresses;
    for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
        std::ifstream rows(table);
        for (std::string row; std::getline(rows, row);) {
            std::istringstream text(row);
            const std::vector<std::string> cells(std::istream_iterator<std::string>(text), {});
            if (cells.at(3) == "0A" && openFiles.contains("socket:[" + cells.at(9) + "]")) {
                addresses.insert(cells[1].substr(0, cells[1].find(':')));
            }
        }
    }
    return addresses;
}

WavtuneProcess::WavtuneProcess(const Arguments& arguments, const Arguments& program) {
    QStringList words;
    for (const Arguments* part : {&program, &arguments}) {
        for (const std::string& word : *part) {
            words << QString::fromStdString(word);
        }
    }
    process_.start(words.front(), words.mid(1));
    if (!process_.waitForStarted()) {
        throw std::runtime_error("wavtune did not start");
    }
}

WavtuneProcess::~WavtuneProcess() {
    process_.kill();
    process_.waitForFinished();
}

std::vector<int> WavtuneProcess::workerPids() const {
    std::map<int, int> byRank;
    for (const int child : childrenOf(pid())) {
        std::ifstream environment(fmt::format("/proc/{}/environ", child));
        for (std::string entry; std::getline(environment, entry, '\0');) {
            if (entry.starts_with("RANK=")) {
                byRank[std::stoi(entry.substr(5))] = child;
            }
        }
    }
    std::vector<int> workers(byRank.size());
    std::ranges::transform(byRank, workers.begin(), [](const auto& entry) { return entry.second; });
    return workers;
}

void WavtuneProcess::waitUntil(const std::function<bool()>& condition) {
    while (!condition()) {
        if (process_.waitForFinished(10)) {
            throw std::runtime_error("wavtune ended too soon: " +
                                     process_.readAllStandardError().toStdString());
        }
    }
}

Outcome WavtuneProcess::finish() {
    process_.waitForFinished(-1);
    return {process_.exitStatus() == QProcess::NormalExit ? process_.exitCode() : -1,
            process_.readAllStandardOutput().toStdString(), process_.readAllStandardError().toStdString()};
}

Outcome runWavtune(const Arguments& arguments, const Arguments& program) {
    return WavtuneProcess(arguments, program).finish();
}

Outcome train(const Json& options) {
    Outcome outcome = runWavtune(commandLine("train", options));
    if (outcome.status != 0) {
        qWarning("%s", outcome.err.c_str());
        throw std::runtime_error("training failed");
    }
    return outcome;
}

std::vector<float> lossesOf(const fs::path& runFolder) {
    std::vector<float> losses;
    for (const StepEvent& step : eventsOf<StepEvent>(runFolder)) {
        losses.resize(step.step - 1);
        losses.push_back(static_cast<float>(step.loss));
    }
    return losses;
}

}  // namespace wavtune::test
