#pragma once

#include <atomic>
#include <string_view>

#include <ATen/core/Tensor.h>

/// A LibTorch device whose memory is the host's and whose kernels are the CPU's. It counts launches, bytes
/// and waits, runs out of memory, refuses mixed devices, and ends the process at a race between its streams.
///
/// These variables steer it:
///   SIMULATED_COUNTS=FILE            where writeCounts() writes
///   SIMULATED_SKIPS_LARGE_WORK=1     work on large tensors is counted and checked, but not done
///   SIMULATED_MISSING_WAIT="KIND N"  the Nth wait for an `event`, or for a `collective`, orders nothing
namespace wavtune::simulated {

struct Meters {
    std::atomic<int64_t> heldBytes = 0;
    std::atomic<int64_t> peakBytes = 0;
    std::atomic<int64_t> limitBytes = INT64_MAX;
};

Meters& meters();

/// Registers it with ATen.
c10::Device openDevice();

/// A CPU tensor over the same memory. What is done through it is neither counted nor checked for races.
at::Tensor hostAlias(const at::Tensor& tensor);

/// Matmuls, convolutions and attention are Products. Only a Sweep's bytes are counted.
enum class Work { Sweep, Product };

/// For work that bypasses ATen's dispatcher: counts one launch on the current stream, and checks it for
/// races. Undefined tensors are ignored, and a tensor may be in both lists.
void noteLaunch(std::string_view name, Work work, at::TensorList reads, at::TensorList writes);

/// Whether to leave out work whose largest tensor has that many values. 128 rows of any real model are never
/// left out. While work is left out, new memory holds zeros, so outputs need not be filled.
bool skipsLargeWork(int64_t values);

/// Writes the totals so far as JSON: "kernels", "bytes", "waits", and the same three for each of "operators".
void writeCounts();

}  // namespace wavtune::simulated
