#pragma once

#include "core/eval/review/clip_set.h"

namespace wavtune {

/// Takes out what tells who speaks, for a page that is passed on. Speakers are numbered as they first
/// appear, and so are classes that are the speakers. Columns that hold people, ids or paths go.
void anonymise(ClipSet& set);

}  // namespace wavtune
