// Takes the CUDA module's place where WAVTUNE_DEVICE_MODULE names it. device.h, emulated_runtime.h and
// fault.h list the variables that steer it.
#include "model/device/backend.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include "tests/stand_ins/accelerator/attention.h"
#include "tests/stand_ins/accelerator/collectives.h"
#include "tests/stand_ins/accelerator/device.h"
#include "tests/stand_ins/accelerator/emulated_runtime.h"
#include "tests/stand_ins/accelerator/fault.h"

namespace wavtune::simulated {
namespace {

class SimulatedBackend : public Backend {
public:
    explicit SimulatedBackend(int index) : index_(index) {
        at::set_num_threads(1);
        injectedFault = Fault::ofGpu(index);
        registerFusedAttention();
    }

    ~SimulatedBackend() override {
        if (index_ == 0) {
            writeCounts();
        }
    }

    c10::Device device() const override { return device_; }
    int64_t takePeakBytes() override { return meters().peakBytes.exchange(meters().heldBytes); }
    int64_t totalBytes() const override { return int64_t{16} << 30; }
    void limitMemory(int64_t bytes) override { meters().limitBytes = bytes; }
    at::Tensor allocatePinned(int64_t count) override { return at::full({count}, NAN); }
    GpuRuntime* gpuRuntime() override { return runtime_.get(); }

    c10::intrusive_ptr<c10d::Backend> connect(const c10::intrusive_ptr<c10d::Store>& store, int rank,
                                              int worldSize, std::chrono::milliseconds timeout) override {
        return connectGroup(store, rank, worldSize, timeout);
    }

private:
    int index_;
    c10::Device device_ = openDevice();
    std::unique_ptr<GpuRuntime> runtime_ = openEmulatedRuntime();
};

}  // namespace
}  // namespace wavtune::simulated

wavtune::Backend* wavtuneCreateCudaBackend(int index) {
    return new wavtune::simulated::SimulatedBackend(index);
}
