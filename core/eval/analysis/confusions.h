#pragma once

#include <string>
#include <vector>

#include "core/eval/review/clip_set.h"
#include "core/eval/review/spot.h"

namespace wavtune {

/// One mistake, and every place where it was made.
struct Confusion {
    std::string said;   ///< empty for an insertion
    std::string heard;  ///< empty for a deletion
    std::vector<Spot> spots;
    int64_t chances = 0;  ///< how often the reference word or letter occurs in all
};

/// Confusions are sorted with the most frequent first. Clips that are too long to align are left out.
std::vector<Confusion> findWordConfusions(const ClipSet& set);
std::vector<Confusion> findLetterConfusions(const ClipSet& set);

std::vector<Confusion> findLabelConfusions(const ClipSet& set);

}  // namespace wavtune
