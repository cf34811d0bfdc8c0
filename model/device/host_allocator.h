#pragma once

#include <cstdint>

namespace wavtune {

/// Has CPU tensors reuse freed memory instead of faulting in new pages, and counts their bytes.
void installHostAllocator();

/// Past this many bytes, CPU tensors run out of memory.
void limitHostBytes(int64_t bytes);

/// The most bytes that CPU tensors have held since the last call.
int64_t takeHostPeakBytes();

}  // namespace wavtune
