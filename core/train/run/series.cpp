#include "core/train/run/series.h"

#include <algorithm>
#include <cmath>

#include "core/train/run/run_history.h"

namespace wavtune::train {
namespace {

/// Past this, an axis cannot be laid out. NaN fails the comparison too.
bool isPlottable(double value) {
    return std::abs(value) < 1e100;
}

/// `share` is the later sample's weight in the load.
UsageSample mergedSample(const UsageSample& earlier, const UsageSample& later, double share) {
    const double load = std::isnan(earlier.load) ? later.load
                        : std::isnan(later.load) ? earlier.load
                                                 : std::lerp(earlier.load, later.load, share);
    return {later.seconds, std::max(earlier.own, later.own), load};
}

}  // namespace

Series decimate(const Series& series, double from, double to, int columns) {
    const std::vector<double>& x = series.x;
    const std::vector<double>& y = series.y;
    const size_t begin = std::ranges::lower_bound(x, from) - x.begin();
    const size_t end = std::max<size_t>(begin, std::ranges::upper_bound(x, to) - x.begin());
    Series kept;
    size_t next = 0;
    const auto keep = [&](size_t i) {
        if (i >= next && i < x.size() && isPlottable(y[i])) {
            kept.add(x[i], y[i]);
            next = i + 1;
        }
    };
    keep(begin > 0 ? begin - 1 : 0);
    keep(begin);
    const double width = (to - from) / std::max(1, columns);
    for (size_t i = begin; i < end;) {
        if (!isPlottable(y[i])) {
            ++i;
            continue;
        }
        const double edge = from + (std::floor((x[i] - from) / width) + 1) * width;
        size_t lowest = i;
        size_t highest = i;
        for (++i; i < end && x[i] < edge; ++i) {
            if (isPlottable(y[i])) {
                lowest = y[i] < y[lowest] ? i : lowest;
                highest = y[i] >= y[highest] ? i : highest;
            }
        }
        keep(std::min(lowest, highest));
        keep(std::max(lowest, highest));
    }
    keep(end > 0 ? end - 1 : 0);
    keep(end);
    return kept;
}

size_t nearestPoint(const Series& series, double x) {
    const size_t after = std::ranges::lower_bound(series.x, x) - series.x.begin();
    const bool takesBefore =
        after == series.x.size() || (after > 0 && x - series.x[after - 1] < series.x[after] - x);
    return takesBefore ? after - 1 : after;
}

Series smoothed(const Series& series) {
    const double window = std::clamp(static_cast<double>(series.x.size()) / 50, 8.0, 500.0);
    return {series.x, smoothCurve(series.y, 1 - 1 / window)};
}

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

}  // namespace wavtune::train
