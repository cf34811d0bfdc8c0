#pragma once

#include <array>
#include <cstddef>

/// Runs a CUDA kernel that was compiled for the host. Blocks run one after the other. Each thread is a fibre,
/// which runs until its next shuffle or barrier, and each warp runs on until its next barrier. So a kernel
/// that lacks a barrier gives wrong results in one of the two orders. It says nothing of speed.
namespace wavtune::simulated {

enum class ThreadOrder { Forward, Reversed };

/// `arguments` is the kernel's one struct. Throws if the threads of a warp or a block part ways at a barrier.
void emulateLaunch(void* kernel, const void* arguments, size_t argumentBytes, std::array<unsigned, 3> grid,
                   unsigned threads, ThreadOrder order);

}  // namespace wavtune::simulated
