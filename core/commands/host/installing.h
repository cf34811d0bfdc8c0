#pragma once

#include "core/commands/ssh/host.h"

namespace wavtune::commands {

/// What installing would do, for a person to agree to.
std::string describeInstalling(const Host& host);

/// Copies this wavtune, less its window, into the user's home folder on the host, unless that version answers
/// there already. Then the host fetches PyTorch's libraries, if it lacks them; a failure of that is only a
/// warning.
void installOn(const Host& host, Reporter& reporter);

}  // namespace wavtune::commands
