#include "core/platform/slurm/slurm.h"

#include <mutex>

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/stopwatch.h"
#include "core/base/unicode.h"

namespace wavtune::platform {
namespace {

/// A cluster's controller serves everyone, so it is asked no more often than this.
constexpr double kSecondsPerJobList = 5;
/// For the last update and a checkpoint. Slurm may send the signal up to a minute earlier.
constexpr int64_t kMostSecondsToSave = 300;

ProgramOutcome askSlurm(std::vector<std::string> command, const EnvironmentChanges& environment = {}) {
    try {
        return runProgram({.command = std::move(command), .environment = environment});
    } catch (const std::system_error& error) {
        return {.output = error.what()};
    }
}

}  // namespace

bool hasSlurm() {
    static const bool has = askSlurm({"sbatch", "--version"}).succeeded;
    return has;
}

std::string submitSlurmJob(const SlurmRequest& request, const std::vector<std::string>& command,
                           const EnvironmentChanges& environment, const fs::path& log) {
    std::string script = "exec";
    for (const std::string& word : command) {
        script += ' ' + shellWord(word);
    }
    std::vector<std::string> words = {
        "sbatch", "--parsable", "--job-name=wavtune", "--nodes=1", "--ntasks=1", "--requeue", "--export=ALL",
        "--open-mode=append",
        // After a backslash, Slurm takes a % in the name as it is.
        (log.native().find('%') == std::string::npos ? "--output=" : "--output=\\") + log.native(),
        fmt::format("--time={}", request.minutes), fmt::format("--cpus-per-task={}", request.cpus),
        fmt::format("--signal=B:{}@{}", kTimeIsUpSignal,
                    std::min(kMostSecondsToSave, request.minutes * 60 / 4)),
        "--wrap=" + script};
    for (const auto& [flag, value] :
         {std::pair("partition", request.partition),
          {"account", request.account},
          {"mem", request.memory},
          {"gres", request.gpus > 0 ? fmt::format("gpu:{}", request.gpus) : ""}}) {
        if (!value.empty()) {
            words.push_back(fmt::format("--{}={}", flag, value));
        }
    }
    const ProgramOutcome outcome = askSlurm(words, environment);
    const std::string line = lastLineOf(outcome.output);
    std::string job = line.substr(0, line.find(';'));  // The cluster's name may follow.
    if (!outcome.succeeded || !parseNumber<int64_t>(job)) {
        throw InputError(
            "Slurm did not take the job ({:.400}); change the --slurm options, or give --slurm_minutes 0 to "
            "run here",
            printable(trimmed(outcome.output)));
    }
    return job;
}

bool isSlurmJobAlive(const std::string& job, double age) {
    static std::mutex mutex;
    static std::optional<Stopwatch> sinceAsked;
    static ProgramOutcome listed;

    const std::scoped_lock lock(mutex);
    const auto isListed = [&job] { return std::ranges::count(splitAtWhiteSpace(listed.output), job) > 0; };
    // A list that was made while the job was being submitted may lack it.
    const bool mayBeNewer = age < 2 * kSecondsPerJobList && !isListed();
    if (hasSlurm() && (!sinceAsked || sinceAsked->seconds() > kSecondsPerJobList || mayBeNewer)) {
        listed = askSlurm({"squeue", "--me", "--noheader", "--format=%i"});
        sinceAsked.emplace();
    }
    return hasSlurm() && (!listed.succeeded || isListed());
}

bool signalSlurmJob(const std::string& job, int signal) {
    const bool waits =
        lastLineOf(askSlurm({"squeue", "--noheader", "--format=%T", "--jobs=" + job}).output) == "PENDING";
    return waits ? signal == SIGTERM && askSlurm({"scancel", job}).succeeded
                 : askSlurm({"scancel", "--batch", fmt::format("--signal={}", signal), job}).succeeded;
}

void requeueOwnSlurmJob() {
    execlp("scontrol", "scontrol", "requeue", environmentValue("SLURM_JOB_ID").c_str(), nullptr);
    throw std::system_error(errno, std::generic_category(), "cannot start scontrol");
}

}  // namespace wavtune::platform
