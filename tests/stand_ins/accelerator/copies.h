#pragma once

#include "tests/stand_ins/accelerator/streams.h"

/// Copies, and the host's waits, which end them.
namespace wavtune::simulated {

/// As on CUDA, a blocking copy to or from the host waits for the current stream. The target of a non-blocking
/// download holds NaNs until the host has waited for it.
at::Tensor copyFrom(const at::Tensor& source, const at::Tensor& target, bool nonBlocking);

at::Scalar readScalar(const at::Tensor& tensor);

/// The host waits for the event. A thread that works on another stream than the default one holds up no
/// launches, so its waits are not counted.
void waitOnHost(std::string_view name, const VectorClock& event);

}  // namespace wavtune::simulated
