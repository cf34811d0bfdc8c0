#pragma once

#include <optional>
#include <string>

#include "core/base/error.h"
#include "core/base/programs.h"

namespace wavtune::platform {

/// The `torch` folder of a PyTorch, or an unpacked LibTorch.
struct TorchFolder {
    fs::path path;
    std::string version;  ///< "2.11.0"; empty if it does not say
    std::string cuda;     ///< "13.0"; empty without CUDA

    /// What a worker needs to find its libraries.
    EnvironmentChanges environment() const;
};

/// `place` is such a folder, the folder above it, a Python environment or its interpreter. Nothing is
/// executed.
std::optional<TorchFolder> findTorchAt(fs::path place);

// LibTorch is too large to be installed with wavtune, so each start looks for one.

/// There is none, or none that suits; fetching the pinned one would help.
class LibTorchMissing : public InputError {
public:
    using InputError::InputError;
};

/// Where one may be, in the order of preference; docs/installing.md lists them.
std::vector<fs::path> libTorchPlaces();

/// The first that suits this build, once a worker has been seen to load it. Throws InputError with the fix.
TorchFolder requireLibTorch(bool forGpus);

/// Its library, from a wheel beside a PyTorch. Throws InputError with the fix.
fs::path requireOnnxRuntime();

/// Checks the PyTorch at `place`, and prefers it from now on. Throws InputError.
TorchFolder chooseLibTorch(const fs::path& place);
void forgetChosenLibTorch();

/// "LibTorch 2.11.0, CUDA 13.0, NCCL 2.28.9"
std::string describeBuiltLibTorch();

}  // namespace wavtune::platform
