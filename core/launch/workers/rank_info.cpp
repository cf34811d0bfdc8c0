#include "core/launch/workers/rank_info.h"

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/launch/workers/coordinator.h"
#include "core/launch/workers/worker_setup.h"
#include "core/platform/devices/usage.h"

namespace wavtune::launch {
namespace {

int localRankOf(const RankInfo& rankInfo, const std::vector<RankInfo>& all) {
    return rankInfo.localRank.value_or(
        static_cast<int>(std::ranges::count_if(all, [&rankInfo](const RankInfo& other) {
            return other.machine == rankInfo.machine && other.rank < rankInfo.rank;
        })));
}

/// Waking the driver can take seconds, which a run on the CPU need not wait for.
platform::GpuSurvey surveyGpusFor(const std::string& request) {
    return platform::requestsCpu(request) ? platform::GpuSurvey() : platform::surveyVisibleGpus();
}

}  // namespace

RankInfo ownRankInfo(const LaunchedRank& place, std::span<const std::string> words) {
    RandomKey hash = RandomKey().named(WAVTUNE_VERSION).with(place.worldSize);
    for (const std::string& word : words) {
        hash = hash.named(word.c_str()).with(0);
    }
    return {.command = fmt::format("{:016x}", hash.bits()),
            .rank = place.rank,
            .localRank = place.localRank,
            .hostName = platform::hostName(),
            .machine = platform::bootId().empty() ? platform::hostName() : platform::bootId(),
            .cores = allowedCores(),
            .visibleGpus = platform::surveyVisibleGpus()};
}

int coreSharersOf(const RankInfo& rankInfo, const std::vector<RankInfo>& all) {
    const auto sharers = std::ranges::count_if(all, [&rankInfo](const RankInfo& other) {
        return other.machine == rankInfo.machine &&
               std::ranges::find_first_of(other.cores, rankInfo.cores) != other.cores.end();
    });
    return std::max(1, static_cast<int>(sharers));
}

std::vector<platform::Device> devicesOfRanks(const std::vector<RankInfo>& rankInfos,
                                             const std::string& request, Reporter& reporter) {
    const bool severalHosts = std::ranges::count(rankInfos, rankInfos.front().hostName, &RankInfo::hostName) <
                              std::ssize(rankInfos);
    std::vector<platform::Device> devices;
    for (const RankInfo& rankInfo : rankInfos) {
        platform::Device device = platform::chooseLaunchedDevice(request, rankInfo.visibleGpus,
                                                                 localRankOf(rankInfo, rankInfos), reporter);
        if (!device.isGpu() && rankInfos.size() > 1) {
            device.label += fmt::format(" {}", rankInfo.rank);
        }
        device.host = rankInfo.machine == rankInfos.front().machine ? "" : rankInfo.hostName;
        device.label += severalHosts ? " on " + rankInfo.hostName : "";
        if (!devices.empty() && device.isGpu() != devices.front().isGpu()) {
            throw InputError("rank 0 has {}, but rank {} has {}; give each rank a GPU, or use --devices cpu",
                             devices.front().label, rankInfo.rank, device.label);
        }
        if (device.isGpu() && std::ranges::count(devices, device.uuid, &platform::Device::uuid) > 0) {
            throw InputError("two ranks would share {}; start one rank for each GPU, or use --devices cpu",
                             device.label);
        }
        devices.push_back(std::move(device));
    }
    if (request == "auto" && !devices.front().isGpu()) {
        reporter.info("Using the CPU: " + rankInfos.front().visibleGpus.whyNone);
    }
    return devices;
}

std::vector<platform::Device> resolveDevices(const std::string& request, Reporter& reporter) {
    if (const Coordinator* coordinator = Coordinator::current()) {
        return devicesOfRanks(coordinator->rankInfos(), request, reporter);
    }
    return platform::chooseDevices(request, surveyGpusFor(request), reporter);
}

int64_t countBatchDevices(const std::string& request) {
    const Coordinator* coordinator = Coordinator::current();
    return coordinator != nullptr ? std::ssize(coordinator->rankInfos())
                                  : platform::countBatchDevices(request, surveyGpusFor(request));
}

}  // namespace wavtune::launch
