#include "core/data/clips/holdout.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/base/unicode.h"
#include "core/data/clips/audio_fingerprint.h"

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

/// In the clips' order, for those that are `wanted`.
std::vector<std::string> keysOfClips(const std::vector<Clip>& clips, const std::vector<bool>& wanted) {
    constexpr int64_t kKeyBlocks = 2;
    std::vector<std::string> keys(clips.size());
    forEachIndex(clips.size(), [&](size_t index) {
        if (wanted[index]) {
            const RandomKey key = RandomKey(hashOfRecording(clips[index].audio, kKeyBlocks))
                                      .with(std::llround(clips[index].offset * 1000));
            keys[index] = fmt::format("{:010x}", key.bits() >> 24);
        }
    });
    return keys;
}

/// Empty if the draw is the same, or if most of the clips are not there.
std::vector<bool> heldOutAsBefore(const std::vector<Clip>& clips, const std::vector<bool>& isDrawn,
                                  const std::vector<std::string>& earlier) {
    std::multiset<std::string> left(earlier.begin(), earlier.end());
    std::vector<std::string> drawn = keysOfClips(clips, isDrawn);
    std::erase(drawn, "");
    if (std::multiset<std::string>(drawn.begin(), drawn.end()) == left) {
        return {};
    }
    const std::vector<std::string> keys = keysOfClips(clips, std::vector(clips.size(), true));
    std::vector<bool> isHeld(clips.size());
    for (size_t index = 0; index < clips.size(); ++index) {
        isHeld[index] = canBeScored(clips[index]) && !left.extract(keys[index]).empty();
    }
    const size_t found = earlier.size() - left.size();
    return 2 * found >= earlier.size() && found < clips.size() ? isHeld : std::vector<bool>();
}

}  // namespace

std::vector<std::string> contentKeysOf(const std::vector<Clip>& clips) {
    std::vector<std::string> keys = keysOfClips(clips, std::vector(clips.size(), true));
    std::ranges::sort(keys);
    return keys;
}

Holdout holdOut(std::vector<Clip>& clips, double share, const std::vector<std::string>& earlier) {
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

    std::vector<bool> isHeld(clips.size());
    std::transform(clips.begin(), clips.end(), isHeld.begin(),
                   [&](const Clip& clip) { return canBeScored(clip) && drawn.contains(groupOf(clip)); });
    Holdout holdout{.speakers = std::ssize(speakers)};
    if (std::vector<bool> before =
            earlier.empty() ? std::vector<bool>() : heldOutAsBefore(clips, isHeld, earlier);
        !before.empty()) {
        isHeld = std::move(before);
        holdout = {.isAsBefore = true};
    }
    std::erase_if(clips, [&, first = clips.data()](const Clip& clip) {
        if (isHeld[&clip - first]) {
            holdout.clips.push_back(clip);
        }
        return static_cast<bool>(isHeld[&clip - first]);
    });
    return holdout;
}

}  // namespace wavtune::data
