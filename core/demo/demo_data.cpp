#include "core/demo/demo_data.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/file_lock.h"
#include "core/base/stop_signal.h"
#include "core/base/wording.h"
#include "core/demo/italian_prompts.h"

namespace wavtune {
namespace {

pid_t startPackageTool(std::vector<std::string> command, const fs::path& folder, const fs::path& log) {
    std::vector<char*> arguments(command.size() + 1);
    std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
    const FileDescriptor output = openFile(log, O_WRONLY | O_CREAT | O_TRUNC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output.get(), STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
    pid_t child = 0;
    const int failure = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) {
        throw InputError(
            "the demo's speech comes from Debian, but {} does not start ({}); unpack the packages {} "
            "into {} by hand",
            command[0], std::strerror(failure), fmt::join(kPromptPackages, " and "),
            (folder.parent_path() / "packages").string());
    }
    return child;
}

/// Runs a program in `folder`, without a shell. Throws InputError with its last words if it fails.
void runPackageTool(const std::vector<std::string>& command, const fs::path& folder) {
    const fs::path log = folder / "log";
    const pid_t child = startPackageTool(command, folder, log);
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (stopSignal() != 0) {
            kill(child, SIGTERM);
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    throwIfStopped();
    if (status != 0) {
        std::string output = readFile(log, 16 * kMiB);
        output.erase(output.find_last_not_of('\n') + 1);
        throw InputError(
            "cannot fetch the demo's speech: {} says \"{}\"; check the network, run `sudo apt-get "
            "update`, and try again",
            command[0], printable(output.substr(output.rfind('\n') + 1)));
    }
}

/// Needs no root: the packages are only unpacked, and their scripts never run.
void unpackPromptPackages(const fs::path& target) {
    const fs::path downloads = target.parent_path() / "downloads";
    const fs::path staged = downloads / "unpacked";
    fs::remove_all(downloads);
    fs::create_directories(staged);
    runPackageTool({"apt-get", "download", kPromptPackages[0], kPromptPackages[1]}, downloads);
    for (const fs::directory_entry& entry : fs::directory_iterator(downloads)) {
        if (entry.path().extension() == ".deb") {
            runPackageTool({"dpkg-deb", "-x", entry.path(), staged}, downloads);
        }
    }
    publishFolder(staged, target);
    fs::remove_all(downloads);
}

}  // namespace

DemoData prepareDemoData(Reporter& reporter) {
    const fs::path folder = fs::absolute(cacheFolder() / "italian-prompts");
    const FileDescriptor lock = waitForLock(folder / "lock", "fetch the demo's speech", reporter);
    const fs::path root = hasItalianPrompts("/") ? "/" : folder / "packages";
    if (!hasItalianPrompts(root)) {
        reporter.info(fmt::format("Fetching Debian's {} (18 MB) into {}", fmt::join(kPromptPackages, " and "),
                                  folder.string()));
        unpackPromptPackages(root);
    }
    return writePromptManifests(root, folder);
}

}  // namespace wavtune
