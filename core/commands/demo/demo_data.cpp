#include "core/commands/demo/demo_data.h"

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/file_lock.h"
#include "core/base/format.h"
#include "core/base/programs.h"
#include "core/commands/demo/italian_prompts.h"

namespace wavtune {
namespace {

/// Throws InputError with the end of the tool's output if it fails.
void runPackageTool(const std::vector<std::string>& command, const fs::path& folder) {
    ProgramOutcome outcome;
    try {
        outcome = runProgram({.command = command, .folder = folder});
    } catch (const std::system_error& error) {
        throw InputError(
            "the demo's speech comes from Debian, but {} does not start ({}); unpack the packages {} into {} "
            "by hand",
            command[0], error.code().message(), fmt::join(kPromptPackages, " and "),
            (folder.parent_path() / "packages").string());
    }
    if (!outcome.succeeded) {
        throw InputError(
            "cannot fetch the demo's speech: {} says \"{}\"; check the network, run `sudo apt-get update`, "
            "and try again",
            command[0], printable(outcome.lastLine));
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
