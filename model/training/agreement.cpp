#include "model/training/agreement.h"

#include <ATen/ATen.h>
#include <fmt/core.h>

#include "core/base/activity.h"
#include "core/base/format.h"
#include "core/train/memory/memory_plan.h"

namespace wavtune {
namespace {

void recoverMemory(const Rank& rank, const BlockWalk& walk, const Assignment& assignment) {
    const std::vector<int> isShort = rank.gather(std::vector<int>{walk.isOutOfMemory() ? 1 : 0});
    const auto shortRank = static_cast<size_t>(std::ranges::find(isShort, 1) - isShort.begin());
    const std::string name = fmt::format("{} ({})", shortRank, rank.job.devices[shortRank].label);
    const MicroBatches& microBatches = assignment.partitioned[shortRank];
    if (!makeRoom(assignment.settings, shortRank, microBatches, assignment.durations,
                  assignment.recomputableBlocks)) {
        double longest = 0;
        for (const std::vector<int64_t>& microBatch : microBatches) {
            longest = std::max(longest, secondsOf(microBatch, assignment.durations));
        }
        throw std::runtime_error(fmt::format(
            "rank {} is out of memory with a single clip of {}; free the device, cut long clips (see "
            "--max_duration_in_seconds), or give a lower --memory_limit so that more is sharded or offloaded",
            name, formatDuration(longest)));
    }
    if (rank.leads()) {
        rank.events.warning(
            fmt::format("Rank {} ran out of memory. Nothing is lost: the work is done again with {}.", name,
                        summarise(assignment.settings)));
    }
}

void recoverFromOverflow(const Rank& rank, const BlockWalk& walk) {
    std::vector<std::pair<size_t, std::string>> own;
    if (const auto overflow = walk.firstOverflow()) {
        own.emplace_back(overflow->block, overflow->clips);
    }
    const auto [block, clips] = std::ranges::min(rank.gather(own));
    rank.settings.fp32Blocks.push_back(static_cast<int64_t>(block));
    rank.network.block(block).fallBackToFp32();
    rank.state.weights.gatherAgain(rank.network.block(block));
    if (rank.leads()) {
        rank.events.warning(
            fmt::format("fp16 overflowed in {}, on {}. From now on that block computes in fp32.",
                        rank.network.block(block).layout().title, clips));
    }
}

}  // namespace

std::optional<std::vector<double>> agree(const Rank& rank, const BlockWalk& walk,
                                         const Assignment& assignment, std::vector<double> onHost,
                                         std::vector<at::Tensor> onDevice) {
    beginActivity("agreeing with the other ranks");
    onHost.insert(onHost.begin(), walk.isOutOfMemory() ? 1 : 0);
    onDevice.push_back(walk.overflowProbe());
    std::vector<double> sums = rank.collectives.allReduceOnDevice(
        at::cat({upload(onHost, rank.network.device()), at::stack(onDevice)}));
    if (sums.front() > 0) {
        recoverMemory(rank, walk, assignment);
        return std::nullopt;
    }
    if (!std::isfinite(sums.back())) {
        recoverFromOverflow(rank, walk);
        return std::nullopt;
    }
    return std::vector(sums.begin() + 1, sums.end() - 1);
}

}  // namespace wavtune
