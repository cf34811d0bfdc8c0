#pragma once

#include "core/options/options.h"

namespace wavtune {

/// The settings with which an English model learns Italian in a few minutes; the data is added by the caller.
Options demoOptions();

/// A run folder in the cache that no earlier demo has used.
fs::path freshDemoFolder();

}  // namespace wavtune
