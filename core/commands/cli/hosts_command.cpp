#include <fcntl.h>

#include "core/base/format.h"
#include "core/base/stop_signal.h"
#include "core/commands/cli/commands.h"
#include "core/commands/cli/remote_commands.h"
#include "core/commands/host/draft_calls.h"
#include "core/commands/host/installing.h"
#include "core/commands/host/server.h"
#include "core/commands/terminal/terminal.h"

namespace wavtune::commands {
namespace {

void addHost(const Host& host, bool installs, bool mayAsk) {
    Terminal terminal;
    try {
        host.call(kSurveyMachine);
    } catch (const HostLacksWavtune& error) {
        if (mayAsk && !installs && !hasPersonAtTerminal()) {
            throw;
        }
        terminal.info(std::string(error.what()).substr(0, std::string_view(error.what()).find(';')) + '.');
        installs = true;
    }
    if (installs && mayAsk && !agreesTo(describeInstalling(host))) {
        throw InputError("nothing was installed");
    }
    if (installs) {
        installOn(host, terminal);
    }
    const Machine machine = host.call(kSurveyMachine);
    setHostAdded(host.name(), true);
    terminal.info(fmt::format("{0} has {1}{2}. Its paths can now be written as {0}:PATH.", host.name(),
                              countOf(std::ssize(machine.gpus.gpus), "GPU"),
                              machine.hasSlurm ? ", and Slurm" : ""));
}

}  // namespace

void hostsCommand(const config::CommandLine& line) {
    const std::vector<std::string>& words = line.positionals();
    if (words.size() > 2 && words[0] == "run") {
        fmt::print("{}", runOnHost(Host(words[1]), {words.begin() + 2, words.end()}));
        return;
    }
    const std::string action = words.size() == 2 && !words[1].empty() ? words[0] : "";
    if (action == "add" || action == "install") {
        addHost(Host(words[1]), action == "install", !line.hasSwitch("yes"));
    } else if (action == "remove") {
        setHostAdded(words[1], false);
    } else if (!words.empty()) {
        throw InputError("hosts takes add NAME, install NAME, remove NAME, run NAME -- COMMAND, or nothing");
    }
    const std::vector<std::string> hosts = addedHosts();
    if (line.hasSwitch("json")) {
        fmt::print("{}\n", toLine({{"hosts", hosts}}));
    } else if (words.empty()) {
        fmt::print("{}\n", hosts.empty() ? "No server is known. `wavtune hosts add NAME` adds one."
                                         : fmt::to_string(fmt::join(hosts, "\n")));
    }
}

void serveCommand(const config::CommandLine& /*line*/) {
    if (isatty(STDIN_FILENO) != 0) {
        throw InputError(
            "another wavtune starts this command; run `wavtune hosts add` on the machine that you sit at");
    }
    for (const int signal : kStopSignals) {  // It holds no work of its own, so a signal may simply end it.
        std::signal(signal, SIG_DFL);
    }
    std::signal(SIGPIPE, SIG_IGN);
    // A run must not inherit the connection, and a stray print must not end up in it.
    Wire wire(FileDescriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)),
              FileDescriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)));
    dup2(STDERR_FILENO, STDOUT_FILENO);
    serveCalls(wire);
}

}  // namespace wavtune::commands
