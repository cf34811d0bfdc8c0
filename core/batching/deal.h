#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace wavtune {

/// The most that a rank works on at once. A single clip may exceed `seconds`.
struct PassLimits {
    double seconds;
    int64_t clips;
};

/// Clip indices, by pass.
using Passes = std::vector<std::vector<int64_t>>;

/// Shares `clips` among the ranks by equal audio, and cuts each share into passes of equal audio. Every rank
/// gets the same number of passes, empty if need be, and the empty ones come first. `durations` is by clip
/// index.
std::vector<Passes> deal(std::vector<int64_t> clips, std::span<const double> durations, int ranks,
                         const PassLimits& limits);

}  // namespace wavtune
