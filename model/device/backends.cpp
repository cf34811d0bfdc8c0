#include <sstream>

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <dlfcn.h>
#include <sched.h>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "model/device/backend.h"
#include "model/device/host_allocator.h"

namespace wavtune {
namespace {

class CpuBackend : public Backend {
public:
    explicit CpuBackend(int worldSize) {
        installHostAllocator();
        cpu_set_t allowed;
        if (environmentValue("OMP_NUM_THREADS").empty() &&
            sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
            at::set_num_threads(
                std::max(1, std::min(at::get_num_threads(), CPU_COUNT(&allowed)) / worldSize));
        }
    }

    c10::Device device() const override { return c10::kCPU; }
    int64_t takePeakBytes() override { return takeHostPeakBytes(); }
    int64_t totalBytes() const override { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

    void limitMemory(int64_t bytes) override { limitHostBytes(bytes); }
    at::Tensor allocatePinned(int64_t count) override { return at::empty({count}); }
    GpuRuntime* gpuRuntime() override { return nullptr; }

    // Gloo's own headers here are Debian's, older than LibTorch's code: they serve for declarations only.
    c10::intrusive_ptr<c10d::Backend> connect(const c10::intrusive_ptr<c10d::Store>& store, int rank,
                                              int worldSize, std::chrono::milliseconds timeout) override {
        auto options = c10d::ProcessGroupGloo::Options::create(timeout);
        const std::string chosen = environmentValue("GLOO_SOCKET_IFNAME");
        std::istringstream interfaces(chosen.empty() ? "lo" : chosen);
        for (std::string name; std::getline(interfaces, name, ',');) {
            options->devices.push_back(c10d::ProcessGroupGloo::createDeviceForInterface(name));
        }
        return c10::make_intrusive<c10d::ProcessGroupGloo>(store, rank, worldSize, options);
    }
};

}  // namespace

std::unique_ptr<Backend> openCpuBackend(int worldSize) {
    return std::make_unique<CpuBackend>(worldSize);
}

std::unique_ptr<Backend> openCudaBackend(int index) {
    // The tests put a simulated accelerator in its place.
    const fs::path standIn = environmentValue("WAVTUNE_DEVICE_MODULE");
    // Never closed: it registers kernels with ATen.
    void* module = dlopen((standIn.empty() ? siblingProgram("libwavtune_cuda.so") : standIn).c_str(),
                          RTLD_NOW | RTLD_GLOBAL);
    void* entry = module != nullptr ? dlsym(module, "wavtuneCreateCudaBackend") : nullptr;
    if (entry == nullptr) {
        throw InputError(
            "this PyTorch lacks a library that GPUs need ({}); `wavtune runtime` shows which is in use. "
            "Install it again with its NVIDIA packages, or use --devices cpu",
            dlerror());
    }
    return std::unique_ptr<Backend>(reinterpret_cast<decltype(&wavtuneCreateCudaBackend)>(entry)(index));
}

}  // namespace wavtune
