#pragma once

#include <span>
#include <string>

#include "core/base/reporter.h"
#include "core/config/command_line.h"

namespace wavtune {

/// The `wavtune` program. `words` are its arguments; returns its exit status.
int runCommandLine(std::span<const std::string> words, std::string_view commit);

/// The flags, over a config file if there is one, over `options`.
Options askedOptions(const CommandLine& line, Options options = {});
/// The same, with HF's and DeepSpeed's settings turned into ours. No recipe is inferred.
Options optionsOf(const CommandLine& line, Options options = {});
/// The same for a run that trains, which may follow a recipe that it does not name.
Options trainingOptionsOf(const CommandLine& line, Reporter& reporter, Options options = {});

// Each returns once it has succeeded, and throws otherwise.
void trainCommand(const CommandLine& line);
void evalCommand(const CommandLine& line);
/// `wavtune eval`: turns a run into the options that score its model, and passes those to evalCommand.
void evalRunOrModelCommand(const CommandLine& line);
void transcribeCommand(const CommandLine& line);
void lmCommand(const CommandLine& line);
void labelsCommand(const CommandLine& line);
void alignCommand(const CommandLine& line);
void checkCommand(const CommandLine& line);
void doctorCommand(const CommandLine& line);
void planCommand(const CommandLine& line);
void demoCommand(const CommandLine& line);
void statusCommand(const CommandLine& line);
void saveCommand(const CommandLine& line);
void stopCommand(const CommandLine& line);
void queueCommand(const CommandLine& line);
void runtimeCommand(const CommandLine& line);
void guiCommand(const CommandLine& line);

/// Asks, if there is a person at the terminal. True once the libraries have been fetched.
bool offerToFetchRuntime();

/// `train --detach`. Returns once the run has begun.
void trainDetached(const Options& options, const CommandLine& line);
/// `train --queue`.
void trainQueued(const Options& options, const CommandLine& line);

// What the Review page does, from a terminal. Each returns once it has succeeded, and throws otherwise.
void errorsCommand(const CommandLine& line);
void compareCommand(const CommandLine& line);
void inspectCommand(const CommandLine& line);
void correctCommand(const CommandLine& line);
void retrainCommand(const CommandLine& line);
void reportCommand(const CommandLine& line);

}  // namespace wavtune
