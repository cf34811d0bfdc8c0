#include "core/commands/host/installing.h"

#include "core/base/format.h"
#include "core/base/stop_signal.h"
#include "core/base/temporary_files.h"
#include "core/commands/host/file_calls.h"

namespace wavtune::commands {
namespace {

/// An archive with all the libraries that it needs, under one folder. A package has those beside its
/// programs.
fs::path archiveToInstall(const fs::path& scratch) {
    const fs::path own = siblingProgram("wavtune").parent_path();
    const fs::path programs = own.filename() == "glibc" ? own.parent_path() : own;
    if (fs::exists(programs / "bundled")) {
        fs::path archive = scratch / "wavtune.tar.gz";
        const ProgramOutcome packed =
            runProgram({{"tar", "--create", "--gzip", "--file", archive, "--directory", programs / "../..",
                         "--exclude=window", "--exclude=wavtune-gui", "./bin/wavtune", "./lib/wavtune",
                         "./share/doc/wavtune"}});
        if (!packed.succeeded) {
            throw std::runtime_error("cannot pack this wavtune: " + lastLineOf(packed.output));
        }
        return archive;
    }
    fs::path archive = programs / ".." / "packages" / ("wavtune-" WAVTUNE_VERSION "-headless-x86_64.tar.gz");
    if (!fs::exists(archive)) {
        throw InputError(
            "a wavtune that was built here needs this machine's libraries; make its archive with `./run "
            "package`, and try again");
    }
    return archive;
}

void copyProgramsTo(const Host& host, Reporter& reporter) {
    const Progress copying{"Copying wavtune to " + host.name()};
    reporter.progress(copying);
    const TemporaryFolder scratch;
    const auto [archive, size] = openRegularFile(archiveToInstall(scratch.path()));
    // An earlier copy is moved aside and not deleted, since runs may still be using it.
    const std::string script = fmt::format(
        R"(set -e; d="$HOME/{}"; rm -rf "$d.partial"; mkdir -p "$d.partial"; tar -xzf - -C "$d.partial" --strip-components=1; )"
        R"("$d.partial/bin/wavtune" --version; if [ -e "$d" ]; then mv "$d" "$d.before-$$"; fi; mv "$d.partial" "$d")",
        kInstalledOnHost);
    const FileDescriptor output = memoryFileWith("");
    ChildProcess ssh({.command = sshCommand(host.name(), script), .input = archive.get()}, output);
    while (!ssh.status()) {
        reporter.progress({copying.task, lseek(archive.get(), 0, SEEK_CUR), size, "bytes"});
        throwIfStopped();
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    if (ssh.status() != 0) {
        throw InputError("wavtune could not be installed on {}, which needs x86-64 Linux, bash and tar: {}",
                         host.name(), printable(lastLineOf(output)));
    }
    host.disconnect();
}

}  // namespace

std::string describeInstalling(const Host& host) {
    return fmt::format(
        "Install wavtune in ~/{} on {}, and have it download PyTorch's libraries, up to 2.2 GiB, if it lacks "
        "them?",
        kInstalledOnHost, host.name());
}

void installOn(const Host& host, Reporter& reporter) {
    SilentReporter silent;
    const auto hasRuntime = [&] {
        return host.call(kRunCommand, std::vector<std::string>{"runtime"}, silent).status == 0;
    };
    try {
        if (hasRuntime()) {
            return;
        }
    } catch (const HostLacksWavtune&) {
        copyProgramsTo(host, reporter);
        if (hasRuntime()) {
            return;
        }
    }
    reporter.progress({"Downloading PyTorch's libraries on " + host.name()});
    if (const CommandOutcome fetched =
            host.call(kRunCommand, std::vector<std::string>{"runtime", "fetch", "--yes"}, reporter);
        fetched.status != 0) {
        reporter.warning(fmt::format("{} cannot train yet: {}", host.name(), fetched.error));
    }
}

}  // namespace wavtune::commands
