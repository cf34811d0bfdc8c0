#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/eval/review/scores.h"

namespace wavtune {

/// How commands print a clip: its file's name, and for a part of a file `@` and the offset in seconds.
std::string shortNameOf(const ClipKey& clip);

template <class Predictions>
std::vector<ClipKey> keysOf(const Predictions& clips) {
    std::vector<ClipKey> keys(clips.size());
    std::ranges::transform(clips, keys.begin(), ClipKey::of);
    return keys;
}

/// The place among `clips` of the one that a person means by `name`: its path or the end of that, with or
/// without the extension, and `@SECONDS` for the part that starts there. Empty if none is meant. Throws
/// InputError if several are.
std::optional<size_t> findNamedClip(const std::vector<ClipKey>& clips, const std::string& name);

}  // namespace wavtune
