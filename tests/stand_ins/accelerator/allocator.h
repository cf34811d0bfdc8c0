#pragma once

#include <c10/core/Allocator.h>
#include <c10/core/Stream.h>

namespace wavtune::simulated {

c10::Allocator& deviceAllocator();

/// Once freed, the memory is not used again before the stream's work has ended. As on CUDA, it does nothing
/// for memory that the pointer does not own.
void recordStream(const c10::DataPtr& memory, c10::StreamId stream);

}  // namespace wavtune::simulated
