#pragma once

#include "core/base/files.h"
#include "tests/support/scoped_environment.h"

namespace wavtune::test {

/// Has `wavtune` find the stand-in NVML's cards, with bf16, and compute on the simulated accelerator.
inline void useSimulatedCards(ScopedEnvironment& environment) {
    environment.set("LD_LIBRARY_PATH", siblingProgram("stand_ins"));
    environment.set("WAVTUNE_DEVICE_MODULE", siblingProgram("stand_ins/libstand_in_accelerator.so"));
    environment.set("CUDA_VISIBLE_DEVICES", std::nullopt);
    environment.set("STAND_IN_NVML_CAPABILITY", "80");
}

}  // namespace wavtune::test
