#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/train/run/events.h"

namespace wavtune {

struct UsageSample {
    double seconds = 0;  ///< of running, without the pauses before resumes
    int64_t own = 0;     ///< bytes
    double load = 0;     ///< a fraction; NaN where the device does not tell
};

/// One device's usage over a run of any length. Whenever the curve is full, neighbours are merged, each pair
/// into its higher memory and its mean load.
class UsageCurve {
public:
    /// Nine hours of events.
    static constexpr size_t kMostSamples = 32768;

    void add(double seconds, const UsageEvent& event);

    const std::vector<UsageSample>& samples() const { return samples_; }
    const std::optional<UsageEvent>& newest() const { return newest_; }

private:
    std::vector<UsageSample> samples_;
    std::optional<UsageEvent> newest_;
    int64_t eventsPerSample_ = 1;
    int64_t eventsInLast_ = 1;
};

}  // namespace wavtune
