#include "model/engine/kernel_choice.h"

#include <map>
#include <set>

#include <fmt/core.h>

#include "model/engine/kernel_check.h"
#include "model/kernels/cpu/cpu_kernels.h"
#include "model/kernels/cuda/cuda_kernels.h"
#include "model/kernels/reference/reference.h"

namespace wavtune {

KernelTable ownKernelsOf(Backend& backend) {
    GpuRuntime* runtime = backend.gpuRuntime();
    KernelTable own =
        runtime != nullptr ? cuda::ownKernels(*runtime, cacheFolder() / "kernels") : cpu::ownKernels();
    own.device = backend.device();
    return own;
}

KernelTable chooseKernels(Backend& backend, const ModelConfig& config, at::ScalarType type,
                          Reporter& reporter) {
    const KernelTable own = ownKernelsOf(backend);
    // The CPU's kernels run in every test, on real hardware. The head is in fp32 in any run.
    const std::set<at::ScalarType> checkedTypes =
        backend.gpuRuntime() != nullptr ? std::set{at::kFloat, type} : std::set<at::ScalarType>();
    std::map<std::string, std::string> faults;
    for (const at::ScalarType checked : checkedTypes) {
        for (const Check& check : checkKernels(own, backend, config, checked)) {
            if (!check.passed) {
                faults.emplace(check.name, check.detail);
            }
        }
    }
    KernelTable chosen = reference::kernelsFor(backend.device());
    KernelTable::forEachEntry([&](const char* name, auto entry) {
        if (const auto fault = faults.find(name); fault != faults.end()) {
            reporter.warning(fmt::format(
                "A slower kernel of PyTorch's stands in for {}, which fails its check on this device: {}.",
                name, fault->second));
        } else if (own.*entry) {
            chosen.*entry = own.*entry;
        }
    });
    return chosen;
}

}  // namespace wavtune
