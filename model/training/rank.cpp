#include "model/training/rank.h"

#include <ATen/ATen.h>
#include <fmt/core.h>

#include "core/base/activity.h"
#include "core/base/format.h"
#include "core/data/clips/problem.h"
#include "core/train/memory/memory_plan.h"

namespace wavtune {
namespace {

void recoverMemory(const Rank& rank, const BlockWalk& walk, const Assignment& assignment) {
    const std::vector<int> isShort = rank.gather(std::vector<int>{walk.isOutOfMemory() ? 1 : 0});
    const auto shortRank = static_cast<size_t>(std::ranges::find(isShort, 1) - isShort.begin());
    const std::string name = fmt::format("{} ({})", shortRank, rank.job.devices[shortRank].label);
    const train::MicroBatches& microBatches = assignment.partitioned[shortRank];
    if (!train::makeRoom(assignment.settings, shortRank, microBatches, assignment.durations,
                         assignment.recomputableBlocks)) {
        double longest = 0;
        for (const std::vector<int64_t>& microBatch : microBatches) {
            longest = std::max(longest, train::secondsOf(microBatch, assignment.durations));
        }
        throw std::runtime_error(fmt::format(
            "rank {} is out of memory with a single clip of {}; free the device, cut long clips (see "
            "--max_duration_in_seconds), or give a lower --memory_limit so that more is sharded or offloaded",
            name, formatDuration(longest)));
    }
    if (rank.leads()) {
        rank.events.warning(
            fmt::format("Rank {} ran out of memory. Nothing is lost: the work is done again with {}.", name,
                        train::summarise(assignment.settings)));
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

int64_t Rank::loaderThreads() const {
    if (asked.worker.loaderThreads > 0) {
        return asked.worker.loaderThreads;
    }
    // One thread decodes far faster than a CPU trains, but not than a GPU does.
    const int64_t cores = launch::ownCores();
    return backend.device().is_cpu() ? 1 : std::clamp<int64_t>(cores - 1, 1, 6);
}

MicroBatch Rank::pack(const std::vector<train::LoadedClip>& clips, const std::vector<data::Clip>& rows,
                      std::optional<RandomKey> updateKey, BlockWalk& walk) const {
    constexpr size_t kNamedClips = 4;
    MicroBatch microBatch;
    walk.compute([&] {
        microBatch =
            MicroBatch(clips, network.config(), network.device(), asked.worker.averagesLoss, updateKey);
    });
    for (size_t i = 0; i < std::min(clips.size(), kNamedClips); ++i) {
        microBatch.description +=
            (i > 0 ? ", " : "") + fs::path(rows[clips[i].index].audio).filename().string();
    }
    if (clips.size() > kNamedClips) {
        microBatch.description += fmt::format(" and {} more", clips.size() - kNamedClips);
    }
    return microBatch;
}

void Rank::nameUnusable(const std::vector<data::Problem>& own, std::set<std::string>& named) const {
    for (const data::Problem& problem : gather(own)) {
        const auto [description, isNew] = named.insert(data::describeProblem(problem));
        if (isNew && leads()) {
            events.warning("Set aside " + *description);
        }
    }
}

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
