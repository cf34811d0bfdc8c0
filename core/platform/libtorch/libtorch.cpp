#include "core/platform/libtorch/libtorch.h"

#include <mutex>
#include <set>

#include "built_with.h"
#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/platform/libtorch/fetch.h"

namespace wavtune {
namespace {

constexpr const char* kTorchVariable = "WAVTUNE_TORCH_DIR";

fs::path chosenRuntimeLink() {
    return stateFolder() / "torch";
}

/// Only a build folder has it.
fs::path builtRuntimeLink() {
    return siblingProgram("torch");
}

bool isSameFolder(const fs::path& one, const fs::path& other) {
    std::error_code missing;
    return fs::equivalent(one, other, missing);
}

bool isFetched(const TorchFolder& torch) {
    return isSameFolder(torch.path.parent_path(), fetchedRuntimeFolder());
}

/// So that the loader's complaint comes once, and with a remedy, instead of from every rank.
void requireLoadable(const TorchFolder& torch) {
    static std::mutex mutex;
    static std::set<fs::path> loaded;
    const std::scoped_lock lock(mutex);
    if (isSameFolder(torch.path, builtRuntimeLink()) || loaded.contains(torch.path)) {
        return;
    }
    const ProgramOutcome outcome = runProgram(
        {.command = {siblingProgram("wavtune-worker"), "--version"}, .environment = torch.environment()});
    if (outcome.succeeded) {
        loaded.insert(torch.path);
        return;
    }
    // "PROGRAM: error while loading shared libraries: libcupti.so.13: cannot open shared object file: ..."
    const std::vector<std::string_view> parts = cutAt(outcome.lastLine, ':');
    const bool lacksLibrary = parts.size() > 3 && parts[3].starts_with(" cannot open");
    throw InputError(
        "the PyTorch in {} {}; {}", torch.path.string(),
        lacksLibrary ? fmt::format("lacks {}", trimmed(parts[2]))
                     : fmt::format("is damaged, or built in another way than the official one ({:.200})",
                                   printable(outcome.lastLine)),
        isFetched(torch)
            ? "delete " + fetchedRuntimeFolder().string() + ", and run `wavtune runtime fetch`"
            : fmt::format(
                  "mend it with `pip install --force-reinstall torch=={}`, or run `wavtune runtime fetch`",
                  built::kTorch));
}

/// A place that a person has named must be right; no other stands in for it.
TorchFolder requireNamedRuntime(const fs::path& place, bool forGpus, std::string_view otherwise) {
    const std::optional<TorchFolder> torch = findTorchAt(place);
    const std::string fault =
        torch ? whyMismatched(*torch, forGpus) : printable(place.native()) + " holds no PyTorch";
    if (!fault.empty()) {
        throw InputError("{}; name a Python environment with torch=={}, or {}", fault, built::kTorch,
                         otherwise);
    }
    requireLoadable(*torch);
    return *torch;
}

}  // namespace

std::vector<fs::path> libTorchPlaces() {
    std::vector<fs::path> places = {expandHome(environmentValue(kTorchVariable)), chosenRuntimeLink(),
                                    builtRuntimeLink(), fetchedRuntimeFolder(),
                                    cacheFolder() / fmt::format("torch-{}", built::kTorch)};
    const std::string programFolders = environmentValue("PATH");
    for (const std::string_view folder : cutAt(programFolders, ':')) {
        // Never one that depends on the working folder, which may hold someone else's data.
        places.push_back(folder.starts_with('/') ? (fs::path(folder) / "..").lexically_normal() : "");
    }
    places.emplace_back(expandHome("~/.local"));
    std::erase(places, fs::path());
    return places;
}

TorchFolder requireLibTorch(bool forGpus) {
    if (const std::string named = environmentValue(kTorchVariable); !named.empty()) {
        return requireNamedRuntime(expandHome(named), forGpus, fmt::format("unset {}", kTorchVariable));
    }
    std::string fault;
    for (const fs::path& place : libTorchPlaces()) {
        if (const std::optional<TorchFolder> torch = findTorchAt(place)) {
            const bool isPartial = isFetched(*torch) && !missingWheels(forGpus).empty();
            const std::string unfit = !isPartial ? whyMismatched(*torch, forGpus)
                                      : missingWheels(false).empty()
                                          ? "NVIDIA's libraries have not been fetched"
                                          : "PyTorch's libraries have been fetched only in part";
            if (unfit.empty()) {
                requireLoadable(*torch);
                return *torch;
            }
            fault = fault.empty() ? unfit : fault;
        }
    }
    fault = fault.empty()
                ? fmt::format("wavtune needs the libraries of PyTorch {}, and found none", built::kTorch)
                : fault;
    if (pinnedWheels().empty()) {
        throw InputError("{}; name the one that it was built with: `wavtune runtime use FOLDER`", fault);
    }
    throw LibTorchMissing(
        "{}; run `wavtune runtime fetch{}`, or name a Python environment that has them with `wavtune runtime "
        "use FOLDER`",
        fault, forGpus ? " --gpu" : "");
}

TorchFolder chooseLibTorch(const fs::path& place) {
    TorchFolder torch = requireNamedRuntime(place, /*forGpus=*/false, "run `wavtune runtime fetch`");
    fs::create_directories(stateFolder());
    forgetChosenLibTorch();
    fs::create_directory_symlink(torch.path, chosenRuntimeLink());
    return torch;
}

void forgetChosenLibTorch() {
    fs::remove(chosenRuntimeLink());
}

std::string describeBuiltLibTorch() {
    if (built::kTorch.empty()) {
        return "no LibTorch";
    }
    return built::kCuda.empty()
               ? fmt::format("LibTorch {}, without CUDA", built::kTorch)
               : fmt::format("LibTorch {}, CUDA {}, NCCL {}", built::kTorch, built::kCuda, built::kNccl);
}

}  // namespace wavtune
