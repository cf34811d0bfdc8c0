#pragma once

#include "core/train/memory/engine_settings.h"
#include "core/train/memory/hardware.h"

namespace wavtune::train {

/// Lists every precision, ZeRO stage and offload that the options allow, simplest first. Other fields keep
/// their defaults. Throws InputError for options that contradict each other or the hardware.
std::vector<EngineSettings> candidateSettings(const config::MemorySettings& asked, const Hardware& hardware,
                                              bool trains);

}  // namespace wavtune::train
