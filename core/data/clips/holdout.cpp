#include "core/data/clips/holdout.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/base/random.h"
#include "core/base/unicode.h"

namespace wavtune::data {
namespace {

/// One speaker may take this share of the audio, however small the holdout: unseen voices are a better test.
constexpr double kShareOfOneSpeaker = 1.0 / 3;

/// Seconds by group. The keys are hashes, so their order is a fixed shuffle.
using GroupSeconds = std::map<uint64_t, double>;

uint64_t speakerGroup(const Clip& clip) {
    return RandomKey().named(clip.speaker.c_str()).bits();
}

/// A row that is listed twice must not end up on both sides.
uint64_t clipGroup(const Clip& clip) {
    const std::string name = fs::path(clip.audio).filename();
    return RandomKey().named(fmt::format("{}@{:.3f} {}", name, clip.offset, clip.text).c_str()).bits();
}

/// Draws the groups that each bring the total nearer to `target` seconds. If that gives under half of it, the
/// smallest remaining group is added. Returns none if the total is still that small, or over `maxSeconds`.
std::set<uint64_t> drawGroups(const GroupSeconds& groups, double target, double maxSeconds) {
    std::set<uint64_t> drawn;
    double seconds = 0;
    std::optional<std::pair<double, uint64_t>> smallestLeft;
    for (const auto& [group, length] : groups) {
        if (seconds + length / 2 < target && seconds + length <= maxSeconds) {
            drawn.insert(group);
            seconds += length;
        } else if (!smallestLeft || length < smallestLeft->first) {
            smallestLeft = {length, group};
        }
    }
    if (seconds < target / 2 && smallestLeft) {
        drawn.insert(smallestLeft->second);
        seconds += smallestLeft->first;
    }
    return seconds < target / 2 || seconds > maxSeconds || drawn.size() == groups.size()
               ? std::set<uint64_t>()
               : drawn;
}

bool canBeScored(const Clip& clip) {
    return !trimmed(clip.text).empty() || !clip.label.empty();
}

}  // namespace

Holdout holdOut(std::vector<Clip>& clips, double share) {
    GroupSeconds bySpeaker;
    GroupSeconds byClip;
    double total = 0;
    for (const Clip& clip : clips) {
        if (canBeScored(clip)) {
            total += clip.duration;
            byClip[clipGroup(clip)] += clip.duration;
            if (!clip.speaker.empty()) {
                bySpeaker[speakerGroup(clip)] += clip.duration;
            }
        }
    }
    const std::set<uint64_t> speakers =
        drawGroups(bySpeaker, share * total, std::max(kShareOfOneSpeaker, 1.5 * share) * total);
    const std::set<uint64_t> drawn = speakers.empty() ? drawGroups(byClip, share * total, total) : speakers;
    const auto groupOf = speakers.empty() ? clipGroup : speakerGroup;

    const auto held = std::stable_partition(clips.begin(), clips.end(), [&](const Clip& clip) {
        return !canBeScored(clip) || !drawn.contains(groupOf(clip));
    });
    Holdout holdout{{std::make_move_iterator(held), std::make_move_iterator(clips.end())},
                    std::ssize(speakers)};
    clips.erase(held, clips.end());
    return holdout;
}

}  // namespace wavtune::data
