#pragma once

#include <array>
#include <string>

#include "model/kernels/kernel_table.h"

namespace wavtune {

struct KernelLaunch {
    const char* name = nullptr;
    void* function = nullptr;  ///< from GpuRuntime::load
    std::array<unsigned, 3> grid{};
    unsigned threads = 0;       ///< in a block
    void* arguments = nullptr;  ///< the kernel's one struct
    size_t argumentBytes = 0;
    // What the arguments point to. Only the simulated accelerator looks, to count bytes and find races.
    Tensors reads;
    Tensors writes;
};

/// ATen's fused attention kernels that take packed clips.
enum class PackedAttention { Flash, MemoryEfficient };

/// All that our GPU kernels need of CUDA. The CUDA module has the real one, and the tests have an emulator.
class GpuRuntime {
public:
    virtual ~GpuRuntime() = default;

    /// As in sm_90.
    virtual int architecture() const = 0;
    /// Such a GPU has bf16 and FlashAttention.
    bool isAmpereOrLater() const { return architecture() >= 80; }
    /// Names the compiler and the architecture. A binary is good for as long as this and its source stay.
    virtual std::string target() const = 0;
    /// CUDA C++ to a binary. Throws with the compiler's log.
    virtual std::string compile(const std::string& source) const = 0;
    virtual void* load(const std::string& binary, const char* kernelName) = 0;
    /// How many blocks of the kernel the whole GPU holds at once.
    virtual int residentBlocks(void* function, int threads) const = 0;
    /// On the current stream.
    virtual void launch(const KernelLaunch& launch) = 0;
    /// Waits for the GPU. Throws if a kernel has faulted its context, which nothing can use after that.
    virtual void synchronize() = 0;

    /// For autograd.
    virtual at::Tensor attend(PackedAttention kernel, const Attention& call) const = 0;

    // NVTX ranges, which Nsight Systems shows.
    virtual void pushRange(const char* /*name*/) {}
    virtual void popRange() {}
};

}  // namespace wavtune
