#pragma once

#include "core/base/reporter.h"
#include "core/plan/engine_settings.h"
#include "model/device/backend.h"
#include "model/network/network.h"

namespace wavtune {

/// Gives each stage its precision, and the fastest attention kernel that works in it. An accelerator's
/// kernels are first compared with the plain one; one that throws or disagrees gets a warning instead.
void chooseArithmetic(Network& network, const EngineSettings& settings, const Backend& backend,
                      Reporter& reporter);

}  // namespace wavtune
