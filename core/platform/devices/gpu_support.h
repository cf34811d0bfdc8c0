#pragma once

#include "core/platform/devices/gpu_survey.h"

namespace wavtune {

/// Why this build's CUDA cannot run on that GPU or driver, and the fix. Empty if it can, or if the driver
/// does not tell.
std::string whyUnsupported(const Gpu& gpu, const GpuSurvey& survey);

}  // namespace wavtune
