#include "model/engine/kernel_choice.h"

#include <map>

#include <ATen/Context.h>
#include <fmt/core.h>

#include "model/engine/kernel_check.h"
#include "model/kernels/cpu/cpu_kernels.h"
#include "model/kernels/cuda/cuda_kernels.h"
#include "model/kernels/reference/reference.h"

namespace wavtune {
namespace {

/// By the kernel's name.
using Faults = std::map<std::string, std::string>;

/// In each compute dtype that a run in `type` can need.
Faults faultsOf(KernelTable kernels, Backend& backend, const speech::ModelConfig& config,
                at::ScalarType type) {
    Faults faults;
    const auto checkIn = [&](at::ScalarType checked) {
        for (const launch::Check& check : checkKernels(kernels, backend, config, checked)) {
            if (!check.passed) {
                faults.emplace(check.name, check.detail);
            }
        }
    };
    checkIn(type);
    // The head is in fp32 in any run, but a layer falls back to it only from fp16.
    if (type == at::kBFloat16) {
        kernels.attention = {};
    }
    if (type != at::kFloat) {
        checkIn(at::kFloat);
    }
    return faults;
}

}  // namespace

KernelTable ownKernelsOf(Backend& backend) {
    GpuRuntime* runtime = backend.gpuRuntime();
    KernelTable own =
        runtime != nullptr ? cuda::ownKernels(*runtime, cacheFolder() / "kernels") : cpu::ownKernels();
    own.device = backend.device();
    return own;
}

KernelTable filledFromReference(const KernelTable& own) {
    KernelTable filled = reference::kernelsFor(own.device);
    KernelTable::forEachEntry([&](const char* /*name*/, auto entry) {
        if (own.*entry) {
            filled.*entry = own.*entry;
        }
    });
    return filled;
}

KernelTable chooseKernels(Backend& backend, const speech::ModelConfig& config, at::ScalarType type,
                          Reporter& reporter) {
    KernelTable own = ownKernelsOf(backend);
    // The CPU's kernels run in every test, on real hardware.
    const Faults faults = backend.gpuRuntime() != nullptr ? faultsOf(own, backend, config, type) : Faults();
    KernelTable::forEachEntry([&](const char* name, auto entry) {
        if (const auto fault = faults.find(name); fault != faults.end()) {
            reporter.warning(fmt::format(
                "A slower kernel of PyTorch's stands in for {}, which fails its check on this device: {}.",
                name, fault->second));
            own.*entry = KernelTable().*entry;
        }
    });
    KernelTable chosen = filledFromReference(own);
    // On some GPUs the attention that has failed is ATen's fused one, and so the same as its stand-in.
    if (faults.contains("attention") &&
        !faultsOf({.device = own.device, .attention = chosen.attention}, backend, config, type).empty()) {
        at::globalContext().setSDPUseFlash(false);
        at::globalContext().setSDPUseMemEfficient(false);
    }
    return chosen;
}

}  // namespace wavtune
