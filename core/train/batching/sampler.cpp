#include "core/train/batching/sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/random.h"

namespace wavtune::train {

Sampler::Sampler(BatchPlan plan, std::vector<double> durations)
    : plan_(std::move(plan)),
      durations_(std::move(durations)),
      totalSeconds_(std::accumulate(durations_.begin(), durations_.end(), 0.0)) {
    const int64_t clips = std::ssize(durations_);
    updatesPerEpoch_ =
        plan_.clipsPerUpdate > 0
            ? (clips + plan_.clipsPerUpdate - 1) / plan_.clipsPerUpdate
            : std::clamp<int64_t>(std::llround(std::ceil(totalSeconds_ / plan_.secondsPerUpdate)), 1, clips);
}

std::vector<int64_t> Sampler::clipsOf(int64_t step) {
    const int64_t epoch = (step - 1) / updatesPerEpoch_;
    if (epoch != plannedEpoch_) {
        planEpoch(epoch);
    }
    return updates_[(step - 1) % updatesPerEpoch_];
}

void Sampler::planEpoch(int64_t epoch) {
    Random random(RandomKey(plan_.seed).named("order").with(epoch));
    const int64_t clips = std::ssize(durations_);
    std::vector<int64_t> order(clips);
    std::iota(order.begin(), order.end(), 0);
    if (plan_.order != "sequential") {
        random.shuffle(order);
    }
    const bool grouped = plan_.order == "group_by_length";
    if (grouped) {
        // As in HF, sort within windows of up to 50 updates, so that each epoch forms other groups.
        const int64_t perUpdate = plan_.clipsPerUpdate > 0 ? plan_.clipsPerUpdate : clips / updatesPerEpoch_;
        const int64_t window = perUpdate * std::clamp<int64_t>(clips / (4 * perUpdate), 1, 50);
        for (int64_t first = 0; first < clips; first += window) {
            std::stable_sort(order.begin() + first, order.begin() + std::min(first + window, clips),
                             [this](int64_t a, int64_t b) { return durations_[a] > durations_[b]; });
        }
    }
    updates_ = cutIntoUpdates(order);
    if (grouped) {
        random.shuffle(updates_);
    }
    plannedEpoch_ = epoch;
}

std::vector<std::vector<int64_t>> Sampler::cutIntoUpdates(const std::vector<int64_t>& order) const {
    std::vector<std::vector<int64_t>> updates(updatesPerEpoch_);
    const double share = totalSeconds_ / static_cast<double>(updatesPerEpoch_);
    int64_t update = -1;
    double elapsed = 0;
    for (int64_t position = 0; position < std::ssize(order); ++position) {
        const double duration = durations_[order[position]];
        if (plan_.clipsPerUpdate > 0) {
            update = position / plan_.clipsPerUpdate;
        } else {
            // A clip goes to the update that its midpoint falls in, but no update may stay empty.
            const auto byTime = static_cast<int64_t>((elapsed + duration / 2) / share);
            const int64_t earliest = std::max(update, updatesPerEpoch_ - (std::ssize(order) - position));
            update = std::min({std::max(byTime, earliest), update + 1, updatesPerEpoch_ - 1});
        }
        updates[update].push_back(order[position]);
        elapsed += duration;
    }
    return updates;
}

}  // namespace wavtune::train
