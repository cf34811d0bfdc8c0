#include "core/train/run/usage_curve.h"

#include <algorithm>
#include <cmath>

namespace wavtune {
namespace {

/// `share` is the later sample's weight in the load.
UsageSample mergedSample(const UsageSample& earlier, const UsageSample& later, double share) {
    const double load = std::isnan(earlier.load) ? later.load
                        : std::isnan(later.load) ? earlier.load
                                                 : std::lerp(earlier.load, later.load, share);
    return {later.seconds, std::max(earlier.own, later.own), load};
}

}  // namespace

void UsageCurve::add(double seconds, const UsageEvent& event) {
    newest_ = event;
    const UsageSample sample{seconds, event.own, event.load.value_or(NAN)};
    if (eventsInLast_ < eventsPerSample_) {
        samples_.back() = mergedSample(samples_.back(), sample, 1 / static_cast<double>(++eventsInLast_));
        return;
    }
    if (samples_.size() == kMostSamples) {
        for (size_t i = 0; i < kMostSamples / 2; ++i) {
            samples_[i] = mergedSample(samples_[2 * i], samples_[2 * i + 1], 0.5);
        }
        samples_.resize(kMostSamples / 2);
        eventsPerSample_ *= 2;
    }
    samples_.push_back(sample);
    eventsInLast_ = 1;
}

}  // namespace wavtune
