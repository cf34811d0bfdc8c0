#pragma once

#include "core/commands/ssh/wire.h"

namespace wavtune::commands {

/// Greets, and performs each request on a thread of its own, until the input ends.
void serveCalls(Wire& wire);

}  // namespace wavtune::commands
