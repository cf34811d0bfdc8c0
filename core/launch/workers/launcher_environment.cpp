#include "core/launch/workers/launcher_environment.h"

#include <algorithm>
#include <fstream>

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/launch/workers/sockets.h"

namespace wavtune::launch {
namespace {

constexpr int kUsualMasterPort = 29500;
constexpr int kHighestPort = 65535;

int launcherNumber(std::string_view name, std::string_view text) {
    const int number = parseNumber<int>(text).value_or(-1);
    if (number < 0) {
        throw InputError("{} must be a whole number from 0 up, not '{:.40}'", name, text);
    }
    return number;
}

std::optional<int> numberInEnvironment(const char* name) {
    const std::string text = environmentValue(name);
    return text.empty() ? std::nullopt : std::optional(launcherNumber(name, text));
}

bool isInEnvironment(const char* name) {
    return !environmentValue(name).empty();
}

/// torchrun, torch.distributed.launch and deepspeed all use these names.
std::optional<LaunchedRank> rankInTorchStyle(std::optional<int> localRankArgument) {
    if (!isInEnvironment("RANK") || !isInEnvironment("WORLD_SIZE")) {
        return std::nullopt;
    }
    LaunchedRank place{
        .rank = *numberInEnvironment("RANK"),
        .worldSize = *numberInEnvironment("WORLD_SIZE"),
        .localRank = localRankArgument ? localRankArgument : numberInEnvironment("LOCAL_RANK"),
        .host = environmentValue("MASTER_ADDR"),
        .port = kUsualMasterPort,
        .portHasStore = environmentValue("TORCHELASTIC_USE_AGENT_STORE") == "True",
        .parentIsLauncher = isInEnvironment("TORCHELASTIC_RUN_ID") || isInEnvironment("CROSS_RANK")};
    place.onOneMachine = numberInEnvironment("LOCAL_WORLD_SIZE") == place.worldSize ||
                         numberInEnvironment("LOCAL_SIZE") == place.worldSize;
    // Some clusters set the two names for a lone process that has all of its machine's GPUs.
    return place.worldSize == 1 && !place.localRank ? std::nullopt : std::optional(place);
}

/// `srun --pty bash` gives its terminal to task 0. The other tasks' shells have no input and end at once, so
/// a command that is typed there runs alone.
bool isTypedIntoSlurmTerminal() {
    if (!isInEnvironment("SLURM_PTY_PORT") || numberInEnvironment("SLURM_PROCID") != 0) {
        return false;
    }
    const int task = numberInEnvironment("SLURM_TASK_PID").value_or(0);
    // A step that is started from that shell inherits the variable, but its tasks read from pipes.
    std::error_code hidden;
    return task != getpid() && !fs::is_fifo(fmt::format("/proc/{}/fd/0", task), hidden);
}

/// A batch script has SLURM_PROCID too, but only the tasks of a step have the step's variables.
std::optional<LaunchedRank> rankInSlurmStep() {
    const int tasks = numberInEnvironment("SLURM_STEP_NUM_TASKS").value_or(1);
    if (tasks <= 1 || !isInEnvironment("SLURM_PROCID") || isTypedIntoSlurmTerminal()) {
        return std::nullopt;
    }
    // Below the ports that Linux hands out by itself, and different for steps that may share a node.
    constexpr int64_t kFirstPort = 15000;
    constexpr int64_t kPorts = 14000;
    constexpr int64_t kStepsPerJob = 17;
    const int64_t step = kStepsPerJob * numberInEnvironment("SLURM_JOB_ID").value_or(0) +
                         numberInEnvironment("SLURM_STEP_ID").value_or(0);
    return LaunchedRank{.rank = *numberInEnvironment("SLURM_PROCID"),
                        .worldSize = tasks,
                        .localRank = numberInEnvironment("SLURM_LOCALID"),
                        .host = isInEnvironment("MASTER_ADDR")
                                    ? environmentValue("MASTER_ADDR")
                                    : firstHostOf(environmentValue("SLURM_STEP_NODELIST")),
                        .port = static_cast<int>(kFirstPort + step % kPorts),
                        .onOneMachine = numberInEnvironment("SLURM_STEP_NUM_NODES") == 1};
}

// From torch/csrc/distributed/c10d/TCPStoreBackend.hpp.
enum class StoreQuery : uint8_t { Validate = 0, Set = 1, Get = 3, Check = 5 };
constexpr uint32_t kStoreMagic = 0x3C85F7CE;
constexpr uint8_t kStoreHasKeys = 0;

template <class T>
std::string storeBytes(T value) {
    return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::string withLength(const std::string& bytes) {
    return storeBytes<uint64_t>(bytes.size()) + bytes;
}

std::string leaderPortKey() {
    return withLength("/wavtune/leader_port");
}

template <class T>
std::optional<T> storeAnswer(const FileDescriptor& store) {
    T value{};
    const bool whole = recv(store.get(), &value, sizeof(value), MSG_WAITALL) == sizeof(value);
    return whole ? std::optional(value) : std::nullopt;
}

/// Sends `queries`, and returns the connection if the store then has the key.
FileDescriptor storeWithKey(const LaunchedRank& place, const std::string& queries) {
    FileDescriptor store = connectTo(place.host, place.port, AF_UNSPEC);
    const std::string greeting = storeBytes(StoreQuery::Validate) + storeBytes(kStoreMagic);
    const std::string check = storeBytes(StoreQuery::Check) + storeBytes<uint64_t>(1) + leaderPortKey();
    const bool hasKey =
        store && sendBytes(store, greeting + queries + check) && storeAnswer<uint8_t>(store) == kStoreHasKeys;
    return hasKey ? std::move(store) : FileDescriptor();
}

}  // namespace

std::optional<int> takeLocalRank(std::vector<std::string>& words) {
    std::optional<int> localRank;
    for (auto word = words.begin(); word != words.end() && *word != "--";) {
        const size_t equals = word->find('=');
        const std::string name = word->substr(0, equals);
        if (name != "--local_rank" && name != "--local-rank") {
            ++word;
            continue;
        }
        const bool valueFollows = equals == std::string::npos && word + 1 != words.end();
        const std::string value =
            valueFollows ? *(word + 1) : word->substr(std::min(equals, word->size() - 1) + 1);
        // -1 is how HF's scripts say that there is none.
        localRank = value == "-1" ? std::nullopt : std::optional(launcherNumber(name, value));
        word = words.erase(word, word + (valueFollows ? 2 : 1));
    }
    return localRank;
}

std::optional<LaunchedRank> launchedRank(std::optional<int> localRankArgument) {
    // The first wins: srun may start one torchrun on each machine.
    std::optional<LaunchedRank> place = rankInTorchStyle(localRankArgument);
    place = place ? place : rankInSlurmStep();
    if (!place) {
        return std::nullopt;
    }
    place->port = numberInEnvironment("MASTER_PORT").value_or(place->port);
    place->onOneMachine = place->onOneMachine || place->worldSize == 1 || isLoopback(place->host);
    if (place->rank >= place->worldSize) {
        throw InputError("RANK is {}, but it must be below WORLD_SIZE, which is {}", place->rank,
                         place->worldSize);
    }
    if (place->worldSize > 1 && (place->port < 1 || place->port > kHighestPort)) {
        throw InputError("MASTER_PORT must be from 1 to {}, not {}", kHighestPort, place->port);
    }
    if (place->host.empty() && !place->onOneMachine) {
        throw InputError("this is one of {} ranks, but MASTER_ADDR does not name the machine of rank 0",
                         place->worldSize);
    }
    return place;
}

std::string firstHostOf(const std::string& nodeList) {
    std::string host;
    for (size_t at = 0; at < nodeList.size() && nodeList[at] != ','; ++at) {
        if (nodeList[at] == '[') {
            host += nodeList.substr(at + 1, nodeList.find_first_of(",-]", at) - at - 1);
            at = std::min(nodeList.find(']', at), nodeList.size());
        } else {
            host += nodeList[at];
        }
    }
    return host;
}

void forgetLaunchersThreadLimit() {
    // The file holds a process's variables as they were when it started.
    std::ifstream variables(fmt::format("/proc/{}/environ", getppid()));
    bool setByUser = !variables;
    for (std::string entry; std::getline(variables, entry, '\0');) {
        setByUser = setByUser || entry.starts_with("OMP_NUM_THREADS=");
    }
    if (!setByUser && isInEnvironment("TORCHELASTIC_RUN_ID") && environmentValue("OMP_NUM_THREADS") == "1") {
        unsetenv("OMP_NUM_THREADS");
    }
}

void postLeaderPort(const LaunchedRank& place, int port) {
    if (!storeWithKey(place, storeBytes(StoreQuery::Set) + leaderPortKey() + withLength(storeBytes(port)))) {
        throw std::runtime_error(fmt::format("torchrun does not answer at {}:{}; check its --master_addr",
                                             place.host, place.port));
    }
}

int postedLeaderPort(const LaunchedRank& place) {
    const FileDescriptor store = storeWithKey(place, "");
    const bool comes = store && sendBytes(store, storeBytes(StoreQuery::Get) + leaderPortKey()) &&
                       storeAnswer<uint64_t>(store) == sizeof(int);
    return comes ? storeAnswer<int>(store).value_or(0) : 0;
}

}  // namespace wavtune::launch
