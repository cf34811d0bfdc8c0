#pragma once

#include "core/base/reporter.h"
#include "core/launch/hf/demands.h"

namespace wavtune::launch {

/// Gives each of HF's own flags its fate: turns it into options, notes that it is not needed, or throws
/// InputError with the alternative.
void translateHfFlags(Demands& demands, Reporter& reporter);

/// The flags that only repeat what other options decide. Call it once those are final.
void checkEchoingHfFlags(const config::Options& options, Reporter& reporter);

}  // namespace wavtune::launch
