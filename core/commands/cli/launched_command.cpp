
#include <csignal>

#include <sys/prctl.h>

#include "core/base/error.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/terminal.h"
#include "core/launch/workers/coordinator.h"
#include "core/launch/workers/follower.h"

namespace wavtune::commands {
namespace {

void endAs(const launch::Dismissal& dismissal) {
    if (dismissal.exitStatus > kExitSignalBase) {
        throw Stopped(dismissal.exitStatus - kExitSignalBase);
    }
    if (dismissal.exitStatus == kExitBadInput) {
        throw InputError("{}", dismissal.cause);
    }
    if (dismissal.exitStatus != 0) {
        throw std::runtime_error(dismissal.cause);
    }
}

}  // namespace

void runAsRank(const launch::LaunchedRank& place, std::span<const std::string> words,
               const config::CommandLine& line, void (*command)(const config::CommandLine&)) {
    if (line.hasSwitch("detach") || line.hasSwitch("queue")) {
        throw InputError("a launcher waits for its ranks; leave out --detach and --queue, or the launcher");
    }
    if (place.parentIsLauncher) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
    launch::forgetLaunchersThreadLimit();
    Terminal terminal;
    const double timeout = askedOptions(line).number("ddp_timeout");
    if (place.rank > 0) {
        endAs(launch::followLeader(place, launch::ownRankInfo(place, words), timeout, terminal));
        return;
    }
    launch::Coordinator coordinator(place, launch::ownRankInfo(place, words));
    try {
        coordinator.gather(timeout, terminal);
        command(line);
    } catch (const std::exception& error) {
        coordinator.dismiss(exitStatusOf(error), error.what());
        throw;
    }
    coordinator.dismiss(0, "");
}

}  // namespace wavtune::commands
