#include "core/launch/workers/worker_setup.h"

#include <sched.h>

#include "core/base/error.h"
#include "core/base/json.h"

namespace wavtune::launch {
namespace {

constexpr const char* kSetupVariable = "WAVTUNE_WORKER_SETUP";

}  // namespace

void WorkerSetup::addTo(EnvironmentChanges& environment) const {
    environment[kSetupVariable] = toLine(*this);
}

WorkerSetup WorkerSetup::fromEnvironment() {
    const std::string text = environmentValue(kSetupVariable);
    if (text.empty()) {
        throw InputError(
            "this program is started by wavtune; run `wavtune train` or `wavtune transcribe` instead");
    }
    return parseJson(text, kSetupVariable).get<WorkerSetup>();
}

std::vector<int> allowedCores() {
    cpu_set_t mask;
    CPU_ZERO(&mask);
    sched_getaffinity(0, sizeof(mask), &mask);
    std::vector<int> cores;
    for (int core = 0; core < CPU_SETSIZE; ++core) {
        if (CPU_ISSET(core, &mask)) {
            cores.push_back(core);
        }
    }
    return cores;
}

int ownCores() {
    const int sharers =
        environmentValue(kSetupVariable).empty() ? 1 : WorkerSetup::fromEnvironment().coreSharers;
    return std::max(1, static_cast<int>(allowedCores().size()) / sharers);
}

}  // namespace wavtune::launch
