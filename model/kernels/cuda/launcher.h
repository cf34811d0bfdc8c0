#pragma once

#include "model/kernels/cuda/arguments.h"
#include "model/kernels/cuda/programs.h"

namespace wavtune::cuda {

/// Makes one launch. read() and write() give the addresses for the kernel's arguments, and null for an
/// undefined tensor.
class Launcher {
public:
    Launcher(ProgramCache& programs, const Program& program, const char* kernelName);

    template <class T = void>
    const T* read(const at::Tensor& tensor) {
        return static_cast<const T*>(addressOf(tensor, launch_.reads));
    }

    template <class T = void>
    T* write(const at::Tensor& tensor) {
        return static_cast<T*>(addressOf(tensor, launch_.writes));
    }

    /// For a tensor that the kernel both reads and writes.
    float* update(const at::Tensor& tensor) {
        read(tensor);
        return write<float>(tensor);
    }

    template <class Arguments>
    void run(Arguments arguments, std::array<int64_t, 3> grid, int threads) {
        launch(&arguments, sizeof(arguments), grid, threads);
    }

    /// With as many blocks along x as the GPU holds at once, but no more than `mostBlocks`.
    template <class Arguments>
    void runResident(const Arguments& arguments, int64_t mostBlocks, int threads, int64_t y = 1,
                     int64_t z = 1) {
        const int64_t resident = runtime_.residentBlocks(launch_.function, threads) / (y * z);
        run(arguments, {std::max<int64_t>(1, std::min(resident, mostBlocks)), y, z}, threads);
    }

    /// A sweep, as common.cuh describes it. Only one without a norm may have rows wider than a block.
    template <class Arguments>
    void sweep(const Arguments& arguments, bool hasNorm, int64_t parts = 1) {
        const int threads = threadsFor(arguments.shape.width, hasNorm);
        const int64_t stretches = (arguments.shape.width / pack_ + threads - 1) / threads;
        // Two rows a block at least, so that the check at start-up also meets the loop over rows.
        runResident(arguments, (arguments.shape.rows + 1) / 2, threads, stretches, parts);
    }

private:
    static void* addressOf(const at::Tensor& tensor, Tensors& list);
    int threadsFor(int width, bool hasNorm) const;
    void launch(void* arguments, size_t argumentBytes, std::array<int64_t, 3> grid, int threads);

    GpuRuntime& runtime_;
    int pack_;
    KernelLaunch launch_;
};

}  // namespace wavtune::cuda
