#pragma once

#include <atomic>

#include <ATen/core/Tensor.h>

/// A LibTorch device whose memory is the host's and whose kernels are the CPU's. It counts bytes and waits
/// exactly, runs out of memory, and refuses mixed devices. It has no real streams, so it finds no races.
namespace wavtune::simulated {

struct Meters {
    std::atomic<int64_t> heldBytes = 0;
    std::atomic<int64_t> peakBytes = 0;
    std::atomic<int64_t> limitBytes = INT64_MAX;
    std::atomic<int64_t> hostWaits = 0;  ///< times that the host needed a result from the computing stream
    std::atomic<int64_t> kernels = 0;    ///< operators that compute or copy; not views or allocations
};

Meters& meters();

/// Writes the counts as JSON, if SIMULATED_COUNTS names a file.
void writeCounts();

/// Registers it with ATen.
c10::Device openDevice();

/// A CPU tensor over the same memory.
at::Tensor hostAlias(const at::Tensor& tensor);

}  // namespace wavtune::simulated
