#pragma once

#include "core/train/memory/engine_settings.h"
#include "core/train/memory/hardware.h"

namespace wavtune::train {

/// One device's part of an average update.
struct UpdateShape {
    double frames;
    double microBatches;
    double recomputedShare;  ///< of the blocks
    double trainedShare;     ///< of the weights
};

/// An estimate of an update's time, in units of one frame's forward and backward pass.
struct UpdateCost {
    double alone;    ///< compute and offload
    double traffic;  ///< with the other ranks, as far as compute does not hide it

    double total() const { return alone + traffic; }
};

UpdateCost costOfUpdate(const EngineSettings& settings, const UpdateShape& update, const Hardware& hardware);

/// The frames in a micro-batch past which a longer one would only cost memory.
double fullMicroBatchFrames(const EngineSettings& settings, const Hardware& hardware);

/// Throws InputError if it is asked for: only `wavtune-predictor` has it.
void refuseInt8(const config::MemorySettings& asked);

/// Lists every precision, ZeRO stage and offload that the options allow, simplest first. Other fields keep
/// their defaults. Throws InputError for options that contradict each other or the hardware.
std::vector<EngineSettings> candidateSettings(const config::MemorySettings& asked, const Hardware& hardware,
                                              bool trains);

}  // namespace wavtune::train
