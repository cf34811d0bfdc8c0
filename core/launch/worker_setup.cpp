#include "core/launch/worker_setup.h"

#include <array>
#include <charconv>

#include "core/base/error.h"
#include "core/base/files.h"

namespace wavtune {
namespace {

constexpr std::array<std::pair<const char*, int WorkerSetup::*>, 7> kWorkerVariables = {{
    {"RANK", &WorkerSetup::rank},
    {"LOCAL_RANK", &WorkerSetup::localRank},
    {"WORLD_SIZE", &WorkerSetup::ranks},
    {"MASTER_PORT", &WorkerSetup::storePort},
    {"WAVTUNE_STORE_FD", &WorkerSetup::storeSocket},
    {"WAVTUNE_JOB_FD", &WorkerSetup::jobFile},
    {"WAVTUNE_FAILURE_FD", &WorkerSetup::failureFile},
}};

}  // namespace

std::vector<std::string> WorkerSetup::toEnvironment() const {
    std::vector<std::string> entries;
    entries.reserve(kWorkerVariables.size());
    for (const auto& [name, member] : kWorkerVariables) {
        entries.push_back(fmt::format("{}={}", name, this->*member));
    }
    return entries;
}

WorkerSetup WorkerSetup::fromEnvironment() {
    WorkerSetup setup;
    for (const auto& [name, member] : kWorkerVariables) {
        const std::string text = environmentValue(name);
        if (std::from_chars(text.data(), text.data() + text.size(), setup.*member).ec != std::errc()) {
            throw InputError("wavtune-worker is started by wavtune; run `wavtune train` instead");
        }
    }
    return setup;
}

}  // namespace wavtune
