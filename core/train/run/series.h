#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/train/run/events.h"

namespace wavtune::train {

/// The points of a curve, by rising `x`.
struct Series {
    std::vector<double> x;
    std::vector<double> y;

    void add(double atX, double value) {
        x.push_back(atX);
        y.push_back(value);
    }
    bool empty() const { return x.empty(); }

    static void fields(auto& self, auto visit) {
        visit("x", self.x);
        visit("y", self.y);
    }
};

/// Downsamples for a plot that is `columns` pixels wide and spans `from` to `to`. It keeps each column's
/// lowest and highest point, so that spikes survive, the first and last point, and the nearest one outside
/// each end. Values that are not finite are left out.
Series decimate(const Series& series, double from, double to, int columns);

/// The index of the point whose `x` is nearest. `series` must not be empty.
size_t nearestPoint(const Series& series, double x);

/// A moving average over about a fiftieth of the points, so that curves of any length look equally smooth.
Series smoothed(const Series& series);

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

}  // namespace wavtune::train
