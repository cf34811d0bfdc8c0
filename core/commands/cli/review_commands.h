#pragma once

#include "core/config/command_line.h"

namespace wavtune {

// What the Review page does, from a terminal. Each returns once it has succeeded, and throws otherwise.
void errorsCommand(const CommandLine& line);
void compareCommand(const CommandLine& line);
void inspectCommand(const CommandLine& line);
void correctCommand(const CommandLine& line);
void retrainCommand(const CommandLine& line);
void reportCommand(const CommandLine& line);

}  // namespace wavtune
