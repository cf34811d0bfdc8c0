#include "core/platform/libtorch/libtorch.h"

#include <mutex>
#include <regex>
#include <set>

#include <fmt/core.h>

#include "built_with.h"
#include "core/base/folders.h"
#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/platform/libtorch/fetch.h"

namespace wavtune::platform {
namespace {

/// The first group of `pattern` in the start of a small file; empty if there is none.
std::string matchInFile(const fs::path& file, const char* pattern) {
    std::error_code hidden;
    const std::string text =
        fs::is_regular_file(file, hidden) ? readAt(openRegularFile(file).descriptor, 0, 4096) : "";
    std::smatch match;
    return std::regex_search(text, match, std::regex(pattern)) ? match.str(1) : "";
}

TorchFolder describeTorch(const fs::path& folder) {
    if (const fs::path file = folder / "version.py"; fs::exists(file)) {
        return {folder, matchInFile(file, R"(__version__ = ['"](\d+\.\d+\.\d+))"),
                matchInFile(file, R"(\ncuda\b[^=\n]*= ['"](\d+\.\d+))")};
    }
    const fs::path file = folder / "build-version";  // "2.11.0+cu130"
    std::string cuda = matchInFile(file, R"(\+cu(\d{3}))");
    return {folder, matchInFile(file, R"((\d+\.\d+\.\d+))"), cuda.empty() ? cuda : cuda.insert(2, ".")};
}

std::string_view majorOf(std::string_view version) {
    return version.substr(0, version.find('.'));
}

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

bool hasFetchedAll(bool forGpus) {
    return std::ranges::all_of(missingWheels(forGpus), &Wheel::isOptional);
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
    const std::string lastLine = lastLineOf(outcome.output);
    const std::vector<std::string_view> parts = cutAt(lastLine, ':');
    const bool lacksLibrary = parts.size() > 3 && parts[3].starts_with(" cannot open");
    throw InputError(
        "the PyTorch in {} {}; {}", torch.path.string(),
        lacksLibrary ? fmt::format("lacks {}", trimmed(parts[2]))
                     : fmt::format("is damaged, or built in another way than the official one ({:.200})",
                                   printable(lastLine)),
        isFetched(torch)
            ? "delete " + fetchedRuntimeFolder().string() + ", and run `wavtune runtime fetch`"
            : fmt::format(
                  "mend it with `pip install --force-reinstall torch=={}`, or run `wavtune runtime fetch`",
                  built::kTorch));
}

/// Empty if this build can use it.
std::string whyMismatched(const TorchFolder& torch, bool forGpus) {
    // LibTorch's C++ interface changes with every release.
    if (torch.version != built::kTorch) {
        return fmt::format("{} is PyTorch {}, and this wavtune needs {}", torch.path.string(),
                           torch.version.empty() ? "of an unknown version" : torch.version, built::kTorch);
    }
    if (forGpus && majorOf(torch.cuda) != majorOf(built::kCuda)) {
        return fmt::format("{} is for {}, and on GPUs this wavtune needs one for CUDA {}",
                           torch.path.string(), torch.cuda.empty() ? "CPUs only" : "CUDA " + torch.cuda,
                           majorOf(built::kCuda));
    }
    return {};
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

EnvironmentChanges TorchFolder::environment() const {
    // Its libraries know where NVIDIA's lie.
    const std::string others = environmentValue("LD_LIBRARY_PATH");
    return {{"LD_LIBRARY_PATH", (path / "lib").native() + (others.empty() ? "" : ":" + others)}};
}

std::optional<TorchFolder> findTorchAt(fs::path place) {
    std::error_code hidden;
    if (fs::is_regular_file(place, hidden)) {
        place = place.parent_path().parent_path();
    }
    std::vector<fs::path> folders = {place, place / "torch"};
    for (const std::string& name : namesIn(place / "lib").subfolders) {
        if (name.starts_with("python3")) {
            folders.push_back(place / "lib" / name / "site-packages/torch");
            folders.push_back(place / "lib" / name / "dist-packages/torch");
        }
    }
    for (const fs::path& folder : folders) {
        if (fs::exists(folder / "lib/libtorch_cpu.so", hidden)) {
            return describeTorch(fs::canonical(folder));
        }
    }
    return std::nullopt;
}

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
            const bool isPartial = isFetched(*torch) && !hasFetchedAll(forGpus);
            const std::string unfit = !isPartial ? whyMismatched(*torch, forGpus)
                                      : hasFetchedAll(/*forGpus=*/false)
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

fs::path requireOnnxRuntime() {
    for (const fs::path& place : libTorchPlaces()) {
        const std::optional<TorchFolder> torch = findTorchAt(place);
        for (const fs::path& file :
             torch ? entriesIn(torch->path.parent_path() / "onnxruntime/capi") : std::vector<fs::path>()) {
            if (file.filename().native().starts_with("libonnxruntime.so.")) {
                return file;
            }
        }
    }
    throw InputError("ONNX Runtime is missing; run `wavtune runtime fetch`, which brings it");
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

}  // namespace wavtune::platform
