#pragma once

#include <cstddef>
#include <vector>

namespace wavtune {

/// The points of a curve, by rising `x`.
struct Series {
    std::vector<double> x;
    std::vector<double> y;

    void add(double atX, double value) {
        x.push_back(atX);
        y.push_back(value);
    }
    bool empty() const { return x.empty(); }
};

/// Downsamples for a plot that is `columns` pixels wide and spans `from` to `to`. It keeps each column's
/// lowest and highest point, so that spikes survive, the first and last point, and the nearest one outside
/// each end. Values that are not finite are left out.
Series decimate(const Series& series, double from, double to, int columns);

/// The index of the point whose `x` is nearest. `series` must not be empty.
size_t nearestPoint(const Series& series, double x);

/// A moving average over about a fiftieth of the points, so that curves of any length look equally smooth.
Series smoothed(const Series& series);

}  // namespace wavtune
