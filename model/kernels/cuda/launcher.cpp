#include "model/kernels/cuda/launcher.h"

namespace wavtune::cuda {

Launcher::Launcher(ProgramCache& programs, const Program& program, const char* kernelName)
    : runtime_(programs.runtime()),
      pack_(program.pack),
      launch_{.name = kernelName, .function = programs.function(program, kernelName)} {}

void* Launcher::addressOf(const at::Tensor& tensor, Tensors& list) {
    if (!tensor.defined()) {
        return nullptr;
    }
    TORCH_INTERNAL_ASSERT(tensor.is_contiguous() && !tensor.is_cpu());
    return list.emplace_back(tensor).data_ptr();
}

int Launcher::threadsFor(int width, bool hasNorm) const {
    // Small blocks divide the usual widths evenly.
    constexpr int kThreadsWithoutNorm = 128;
    const int threads = (width / pack_ + kWarpSize - 1) / kWarpSize * kWarpSize;
    TORCH_CHECK(!hasNorm || threads <= kMostThreads, "it takes no rows of ", width, " values");
    return hasNorm ? threads : std::min(threads, kThreadsWithoutNorm);
}

void Launcher::launch(void* arguments, size_t argumentBytes, std::array<int64_t, 3> grid, int threads) {
    std::ranges::copy(grid, launch_.grid.begin());
    launch_.threads = threads;
    launch_.arguments = arguments;
    launch_.argumentBytes = argumentBytes;
    runtime_.launch(launch_);
}

}  // namespace wavtune::cuda
