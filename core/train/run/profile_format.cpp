#include "core/train/run/profile_format.h"

#include <fmt/core.h>

#include "core/base/format.h"

namespace wavtune {

double secondsOf(const ProfileEvent& profile) {
    double seconds = 0;
    for (const TimeShare& share : profile.parts) {
        seconds += share.seconds;
    }
    return seconds;
}

std::string describeShare(const TimeShare& share, const ProfileEvent& profile) {
    return fmt::format("{:.1f} ms, {:4.1f} %", 1000 * share.seconds,
                       100 * share.seconds / secondsOf(profile));
}

std::vector<std::string> describeProfile(const ProfileEvent& profile) {
    std::vector<std::string> lines = {
        fmt::format("An update takes rank 0 {:.1f} ms, as the mean of {}:", 1000 * secondsOf(profile),
                    countOf(profile.updates, "update"))};
    for (const TimeShare& share : profile.parts) {
        lines.push_back(fmt::format("  {:<24}{:>20}", share.part, describeShare(share, profile)));
    }
    return lines;
}

}  // namespace wavtune
