#pragma once

#include <optional>
#include <string>

#include "core/base/programs.h"

namespace wavtune {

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

/// Empty if this build can use it.
std::string whyMismatched(const TorchFolder& torch, bool forGpus);

}  // namespace wavtune
