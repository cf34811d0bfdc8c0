#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/train/run/events.h"

namespace wavtune {

struct UsageSample {
    double seconds = 0;  ///< run time, without the pauses before resumes
    int64_t own = 0;     ///< bytes
    double load = 0;     ///< 0 to 1; NaN if the device does not report it
};

/// One device's usage over a run of any length. When the curve is full, each pair of neighbours is merged
/// into one sample, with their higher memory and their mean load.
class UsageCurve {
public:
    /// This holds nine hours of events before the first merge.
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
