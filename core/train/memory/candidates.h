#pragma once

#include "core/train/memory/engine_settings.h"
#include "core/train/memory/hardware.h"

namespace wavtune {

/// Every precision, sharding and offload that the options leave open, plainest first, with nothing else set.
/// Throws InputError for options that contradict each other or the hardware.
std::vector<EngineSettings> candidateSettings(const MemorySettings& asked, const Hardware& hardware,
                                              bool trains);

}  // namespace wavtune
