#pragma once

#include <QString>

#include "core/run/run_state.h"

namespace wavtune {

QString stateTitle(RunState state);

/// For setLook: idle, busy, good or bad.
const char* stateLook(RunState state);

}  // namespace wavtune
