#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wavtune::train {

/// What decides an update's clips. It is resolved once: a resumed run keeps it on any number of devices.
struct BatchPlan {
    int64_t clipsPerUpdate = 0;    ///< 0 if updates are measured in seconds
    double secondsPerUpdate = 0;   ///< on average
    std::string order = "random";  ///< random, group_by_length or sequential
    int64_t seed = 0;

    bool operator==(const BatchPlan&) const = default;

    static void fields(auto& self, auto visit) {
        visit("clips_per_update", self.clipsPerUpdate);
        visit("seconds_per_update", self.secondsPerUpdate);
        visit("order", self.order);
        visit("seed", self.seed);
    }
};

/// Picks each update's clips from the seed and the step alone. An epoch visits every clip once.
class Sampler {
public:
    Sampler(BatchPlan plan, std::vector<double> durations);

    int64_t updatesPerEpoch() const { return updatesPerEpoch_; }

    /// Indices of the clips of update `step`, counted from 1.
    std::vector<int64_t> clipsOf(int64_t step);

private:
    void planEpoch(int64_t epoch);
    std::vector<std::vector<int64_t>> cutIntoUpdates(const std::vector<int64_t>& order) const;

    BatchPlan plan_;
    std::vector<double> durations_;
    double totalSeconds_;
    int64_t updatesPerEpoch_;
    int64_t plannedEpoch_ = -1;
    std::vector<std::vector<int64_t>> updates_;
};

}  // namespace wavtune::train
