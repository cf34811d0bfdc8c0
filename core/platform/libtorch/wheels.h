#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace wavtune {

/// A file of the Python package index. A wheel is a zip, and only its native libraries are used.
struct Wheel {
    std::string_view file;
    std::string_view sha256;
    int64_t bytes = 0;
    bool isForGpus = false;
};

/// Those of packaging/requirements-runtime.txt, with the NVIDIA wheels that LibTorch loads. Empty in a build
/// with another LibTorch.
std::span<const Wheel> pinnedWheels();

}  // namespace wavtune
