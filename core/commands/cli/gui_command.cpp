#include <system_error>

#include <unistd.h>

#include "core/base/error.h"
#include "core/commands/cli/commands.h"

namespace wavtune::commands {

void guiCommand(const config::CommandLine& line) {
    const fs::path program = siblingProgram("wavtune-gui");
    if (line.positionals().size() > 1) {
        throw InputError("gui takes one run folder or config file");
    }
    if (!fs::exists(program)) {
        throw InputError(
            "this wavtune has no window; open the run folder on a machine that has, or use `wavtune status` "
            "and `wavtune report`");
    }
    if (environmentValue("DISPLAY").empty() && environmentValue("WAYLAND_DISPLAY").empty() &&
        environmentValue("QT_QPA_PLATFORM").empty()) {
        throw InputError(
            "there is no display for the window; open it on your own computer and add this one as a server, "
            "or use `wavtune train`");
    }
    const char* target = line.positionals().empty() ? nullptr : line.positionals().front().c_str();
    execl(program.c_str(), program.c_str(), line.hasSwitch("demo") ? "--demo" : target, nullptr);
    throw std::system_error(errno, std::generic_category(), "cannot start " + program.string());
}

}  // namespace wavtune::commands
