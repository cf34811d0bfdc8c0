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

/// Returns the index of the clip that `name` refers to. A name is a path or its end, with or without the
/// extension, and `@SECONDS` for the segment that starts there. Empty if none matches. Throws InputError if
/// several do.
std::optional<size_t> findNamedClip(const std::vector<ClipKey>& clips, const std::string& name);

}  // namespace wavtune
