#pragma once

#include <string>
#include <vector>

#include "core/config/options.h"
#include "core/data/clips/clip.h"

// `--held_out_clips` carries a run's hold-out to every run that is made from it. It has the share that was
// asked for, and then a key for each clip.
namespace wavtune::launch {

/// None if the options now ask for another share.
std::vector<std::string> heldOutKeysIn(const config::Options& options);

/// The option's value. It is null for very many clips, whose draw hardly changes with the data.
Json heldOutOptionOf(const std::vector<data::Clip>& clips, const config::Options& options);

/// Gives options that hold clips out, and name none, those of the run in `runFolder`.
void inheritHeldOutClips(const fs::path& runFolder, config::Options& options);

}  // namespace wavtune::launch
