#pragma once

#include <span>

#include "core/base/reporter.h"
#include "core/launch/workers/launcher_environment.h"
#include "core/platform/devices/device_choice.h"
#include "core/platform/devices/devices.h"

namespace wavtune::launch {

/// What a launched rank has to work with, and tells rank 0 when they meet.
struct RankInfo {
    std::string command;  ///< a hash that is the same for all ranks of a run, and tells it from others
    int rank = 0;
    std::optional<int> localRank;
    std::string hostName;
    std::string machine;  ///< the same for ranks that share a kernel, whatever their containers are called
    std::vector<int> cores;
    platform::GpuSurvey visibleGpus;

    static void fields(auto& self, auto visit) {
        visit("command", self.command);
        visit("rank", self.rank);
        visit("local_rank", self.localRank);
        visit("host_name", self.hostName);
        visit("machine", self.machine);
        visit("cores", self.cores);
        visit("visible_gpus", self.visibleGpus);
    }
};

/// `words` are the command's, less `--local_rank`.
RankInfo ownRankInfo(const LaunchedRank& place, std::span<const std::string> words);

/// The ranks that may run on any of this one's cores, with itself.
int coreSharersOf(const RankInfo& rankInfo, const std::vector<RankInfo>& all);

/// One Device per rank. `request`, the value of `--devices`, only says which kind, or which GPUs to pick
/// from.
std::vector<platform::Device> devicesOfRanks(const std::vector<RankInfo>& rankInfos,
                                             const std::string& request, Reporter& reporter);

// A `--devices` value on this machine. Under a launcher, each of its ranks brings one device.

std::vector<platform::Device> resolveDevices(const std::string& request, Reporter& reporter);
int64_t countBatchDevices(const std::string& request);

}  // namespace wavtune::launch
