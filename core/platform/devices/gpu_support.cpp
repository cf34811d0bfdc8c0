#include "core/platform/devices/gpu_support.h"

#include <fmt/core.h>

#include "built_with.h"
#include "core/base/parse_number.h"

namespace wavtune {
namespace {

constexpr int kOldestCapabilityOfCuda13 = 75;

/// 0 if it is unknown.
int cudaMajorOf(std::string_view version) {
    return parseNumber<int>(version.substr(0, version.find('.'))).value_or(0);
}

}  // namespace

std::string whyUnsupported(const Gpu& gpu, const GpuSurvey& survey) {
    const int needed = cudaMajorOf(built::kCuda);
    if (needed >= 13 && gpu.computeCapability > 0 && gpu.computeCapability < kOldestCapabilityOfCuda13) {
        return fmt::format(
            "CUDA {} has dropped the {} (compute capability {}.{}). To train on it, build wavtune for CUDA "
            "12: install PyTorch {}'s CUDA 12.6 build in a Python environment, and in wavtune's source "
            "folder run `cmake --preset release -DWAVTUNE_TORCH_DIR=ITS_TORCH_FOLDER`, then `./run`",
            needed, gpu.name, gpu.computeCapability / 10, gpu.computeCapability % 10, built::kTorch);
    }
    if (const int offered = cudaMajorOf(survey.cudaVersion); offered > 0 && offered < needed) {
        return fmt::format(
            "NVIDIA driver {} runs CUDA up to {}, and this wavtune needs CUDA {}. Install driver {} or newer",
            survey.driverVersion, survey.cudaVersion, needed, needed >= 13 ? 580 : 525);
    }
    return {};
}

}  // namespace wavtune
