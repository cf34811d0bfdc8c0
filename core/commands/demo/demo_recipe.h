#pragma once

#include "core/config/options.h"
#include "core/train/run/predictions.h"

namespace wavtune {

/// The settings with which an English model learns Italian in a few minutes; the data is added by the caller.
Options demoOptions();

/// A run folder in the cache that no earlier demo has used.
fs::path freshDemoFolder();

/// The scores of two evaluations of the same clips, and a few of their transcripts.
std::string compareBeforeAndAfter(const std::vector<Prediction>& before,
                                  const std::vector<Prediction>& after);

}  // namespace wavtune
