#include "core/platform/libtorch/offer.h"

#include <fmt/core.h>

#include "core/base/format.h"
#include "core/platform/devices/gpu_support.h"
#include "core/platform/libtorch/libtorch.h"

namespace wavtune {

LibTorchOffer::LibTorchOffer(const GpuSurvey& survey, std::optional<bool> forGpus) {
    for (const Gpu& gpu : survey.gpus) {
        caveat = whyUnsupported(gpu, survey);
        if (caveat.empty()) {
            break;
        }
    }
    isForGpus = forGpus.value_or(!survey.gpus.empty() && caveat.empty());
    wheels = missingWheels(isForGpus);
}

std::string LibTorchOffer::question() const {
    return fmt::format("Download PyTorch's libraries for {} ({}) into {}?",
                       isForGpus ? "GPUs, with NVIDIA's" : "the CPU", formatBytes(downloadBytesOf(wheels)),
                       fetchedRuntimeFolder().string());
}

void LibTorchOffer::accept(Reporter& reporter) const {
    fetchWheels(wheels, reporter);
    forgetChosenLibTorch();
}

}  // namespace wavtune
