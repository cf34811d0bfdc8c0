#pragma once

#include "core/eval/review/clip_set.h"

namespace wavtune {

/// Removes what identifies speakers, for a report that will be shared. Speakers, and classes that are
/// speakers, are numbered in order of appearance. Columns that hold people, ids or paths are dropped.
void anonymise(ClipSet& set);

}  // namespace wavtune
