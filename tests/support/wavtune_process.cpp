#include "tests/support/wavtune_process.h"

#include <fstream>
#include <iterator>

#include <fmt/core.h>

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

WavtuneProcess::WavtuneProcess(const Arguments& arguments) {
    QStringList words;
    for (const std::string& argument : arguments) {
        words << QString::fromStdString(argument);
    }
    process_.start(siblingProgram("wavtune").c_str(), words);
    if (!process_.waitForStarted()) {
        throw std::runtime_error("wavtune did not start");
    }
}

WavtuneProcess::~WavtuneProcess() {
    process_.kill();
    process_.waitForFinished();
}

std::vector<int> WavtuneProcess::workerPids() const {
    std::vector<int> children;
    for (const auto& entry : fs::directory_iterator("/proc")) {
        std::ifstream stat(entry.path() / "stat");
        int child = 0;
        std::string name;
        char state = 0;
        int parent = 0;
        if (stat >> child >> name >> state >> parent && parent == pid()) {
            children.push_back(child);
        }
    }
    std::vector<int> byRank(children.size());
    for (const int child : children) {
        std::ifstream environment(fmt::format("/proc/{}/environ", child));
        for (std::string entry; std::getline(environment, entry, '\0');) {
            if (entry.starts_with("RANK=")) {
                byRank.at(std::stoi(entry.substr(5))) = child;
            }
        }
    }
    return byRank;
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

Outcome runWavtune(const Arguments& arguments) {
    return WavtuneProcess(arguments).finish();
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
