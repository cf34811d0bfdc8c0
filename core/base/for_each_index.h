#pragma once

#include <functional>

namespace wavtune {

/// Calls `work` with each index below `count`, on the cores of this process's affinity mask. The calling
/// thread takes part. If calls throw, the exception of the lowest index is rethrown.
void forEachIndex(size_t count, const std::function<void(size_t)>& work);

}  // namespace wavtune
