#pragma once

#include <string>
#include <vector>

#include "core/base/files.h"
#include "tests/support/layers.h"

namespace wavtune::test {

/// The test program itself acts as `wavtune` when its first argument is `train`, `demo` or `queue`. It trains
/// nothing, but treats stderr, the run folder and signals as the real one does. `train` writes steps until it
/// is stopped or done, and refuses a config whose `max_steps` is 13; `demo` finishes at once; `queue` is the
/// real runner.
int runStandInTrainer(const std::vector<std::string>& arguments);

/// While this file exists, the stand-in is still checking its inputs.
inline fs::path standInHoldFile() {
    return cacheFolder() / "hold";
}

}  // namespace wavtune::test
