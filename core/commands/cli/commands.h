#pragma once

#include <span>
#include <string>

#include "core/base/reporter.h"
#include "core/config/command_line.h"
#include "core/launch/workers/launcher_environment.h"

namespace wavtune::commands {

/// The `wavtune` program. `words` are its arguments; returns its exit status.
int runCommandLine(std::span<const std::string> words, std::string_view commit);

/// The flags, over a config file if there is one, over `options`.
config::Options askedOptions(const config::CommandLine& line, config::Options options = {});
/// The same, with HF's and DeepSpeed's settings turned into ours. No recipe is inferred.
config::Options optionsOf(const config::CommandLine& line, config::Options options = {});
/// The same for a run that trains, which may follow a recipe that it does not name.
config::Options trainingOptionsOf(const config::CommandLine& line, Reporter& reporter,
                                  config::Options options = {});

// Each returns once it has succeeded, and throws otherwise.
void trainCommand(const config::CommandLine& line);
void sweepCommand(const config::CommandLine& line);
void jobCommand(const config::CommandLine& line);
void hostsCommand(const config::CommandLine& line);
void serveCommand(const config::CommandLine& line);
void evalCommand(const config::CommandLine& line);
/// `wavtune eval`: turns a run into the options that score its model, and passes those to evalCommand.
void evalRunOrModelCommand(const config::CommandLine& line);
void transcribeCommand(const config::CommandLine& line);
void lmCommand(const config::CommandLine& line);
void exportCommand(const config::CommandLine& line);
void elanCommand(const config::CommandLine& line);
void labelsCommand(const config::CommandLine& line);
void alignCommand(const config::CommandLine& line);
void checkCommand(const config::CommandLine& line);
void doctorCommand(const config::CommandLine& line);
void planCommand(const config::CommandLine& line);
void demoCommand(const config::CommandLine& line);
void statusCommand(const config::CommandLine& line);
void saveCommand(const config::CommandLine& line);
void freeCommand(const config::CommandLine& line);
void stopCommand(const config::CommandLine& line);
void queueCommand(const config::CommandLine& line);
void runtimeCommand(const config::CommandLine& line);
void guiCommand(const config::CommandLine& line);

/// Throws InputError unless the file has a web page's name, and is new or an unedited report.
void requireRoomForReport(const fs::path& file);

/// The entries of every `--vary`, or else those of the config file.
std::vector<std::string> variedIn(const config::CommandLine& line);
/// For commands that take one run.
void requireNoSweep(const fs::path& folder);
/// One table of a sweep's trials, by their best models so far.
void printSweep(const fs::path& folder, bool asJson);

/// Flushes standard output, and throws if any of it could not be written.
void requireOutputWritten();

/// Asks, if there is a person at the terminal. True once the libraries have been fetched.
bool offerToFetchRuntime();

/// `--detach`. Returns once the job has begun.
void detachJob(const config::Options& options, const config::CommandLine& line);
/// `--queue`.
void queueJob(const config::Options& options, const config::CommandLine& line);

// What the Review page does, from a terminal. Each returns once it has succeeded, and throws otherwise.
void errorsCommand(const config::CommandLine& line);
void compareCommand(const config::CommandLine& line);
void inspectCommand(const config::CommandLine& line);
void correctCommand(const config::CommandLine& line);
void retrainCommand(const config::CommandLine& line);
void suggestCommand(const config::CommandLine& line);
void locateCommand(const config::CommandLine& line);
void reportCommand(const config::CommandLine& line);

/// Runs `command` in rank 0, with the launcher's other ranks as its workers. All exit with its status.
void runAsRank(const launch::LaunchedRank& place, std::span<const std::string> words,
               const config::CommandLine& line, void (*command)(const config::CommandLine&));

}  // namespace wavtune::commands
