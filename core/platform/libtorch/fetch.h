#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/reporter.h"
#include "core/platform/devices/devices.h"

namespace wavtune::platform {

/// A file of the Python package index. A wheel is a zip, and only its native libraries are used.
struct Wheel {
    std::string_view file;
    std::string_view sha256;
    int64_t bytes = 0;
    bool isForGpus = false;
    bool isOptional = false;  ///< LibTorch works without it
};

/// Those of packaging/requirements-runtime.txt, with the NVIDIA wheels that LibTorch loads. Empty in a build
/// with another LibTorch.
std::span<const Wheel> pinnedWheels();

/// In the user's cache; laid out like Python's site-packages.
fs::path fetchedRuntimeFolder();

/// Of `wheels`, those that are needed and not yet in that folder.
std::vector<Wheel> missingWheels(bool forGpus, std::span<const Wheel> wheels = pinnedWheels());

int64_t downloadBytesOf(std::span<const Wheel> wheels);

/// Downloads, verifies and unpacks them. After a stop or a failure it goes on where it was. The index is
/// `$PIP_INDEX_URL`, else the public one. Throws InputError.
void fetchWheels(std::span<const Wheel> wheels, Reporter& reporter);

/// What to ask a person before anything is downloaded.
struct LibTorchOffer {
    /// NVIDIA's libraries are among the wheels only if a GPU of `survey` can use them, unless `forGpus` says
    /// otherwise.
    explicit LibTorchOffer(const GpuSurvey& survey, std::optional<bool> forGpus = {});

    /// "Download PyTorch's libraries for the CPU (605 MiB) into FOLDER?"
    std::string question() const;
    /// Fetches the wheels, which then take the place of any PyTorch that was chosen.
    void accept(Reporter& reporter) const;

    bool isForGpus = false;
    std::string caveat;  ///< why the GPUs that there are cannot be used; else empty
    std::vector<Wheel> wheels;
};

}  // namespace wavtune::platform
