#include "core/train/memory/engine_settings.h"

#include <algorithm>

namespace wavtune::train {
namespace {

/// The new limit is this fraction of the micro-batch that ran out of memory.
constexpr double kShorterMicroBatch = 0.7;

}  // namespace

std::vector<Capacity> capacitiesOf(const EngineSettings& settings) {
    std::vector<Capacity> capacities(settings.microBatchSeconds.size());
    std::ranges::transform(settings.microBatchSeconds, settings.shares, capacities.begin(),
                           [](double seconds, double share) {
                               return Capacity{seconds, share};
                           });
    return capacities;
}

bool makeRoom(EngineSettings& settings, size_t rank, const MicroBatches& microBatches,
              std::span<const double> durations, int64_t recomputableBlocks) {
    const auto seconds = [durations](const std::vector<int64_t>& microBatch) {
        return secondsOf(microBatch, durations);
    };
    const auto heaviest = std::ranges::max_element(microBatches, {}, seconds);
    if (heaviest != microBatches.end() && heaviest->size() > 1) {
        const double factor = kShorterMicroBatch * seconds(*heaviest) / settings.microBatchSeconds[rank];
        for (double& microBatchSeconds : settings.microBatchSeconds) {
            microBatchSeconds *= factor;
        }
        return true;
    }
    if (settings.recomputedBlocks < recomputableBlocks) {
        settings.recomputedBlocks = recomputableBlocks;
        return true;
    }
    return false;
}

}  // namespace wavtune::train
