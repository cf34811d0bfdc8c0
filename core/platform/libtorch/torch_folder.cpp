#include "core/platform/libtorch/torch_folder.h"

#include <regex>

#include <fmt/core.h>

#include "built_with.h"
#include "core/base/folders.h"

namespace wavtune {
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

}  // namespace wavtune
