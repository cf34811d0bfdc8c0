#pragma once

#include <vector>

#include "core/base/files.h"
#include "core/base/reporter.h"
#include "core/platform/libtorch/wheels.h"

namespace wavtune {

/// In the user's cache; laid out like Python's site-packages.
fs::path fetchedRuntimeFolder();

/// Of `wheels`, those that are needed and not yet in that folder.
std::vector<Wheel> missingWheels(bool forGpus, std::span<const Wheel> wheels = pinnedWheels());

int64_t downloadBytesOf(std::span<const Wheel> wheels);

/// Downloads, verifies and unpacks them. After a stop or a failure it goes on where it was. The index is
/// `$PIP_INDEX_URL`, else the public one. Throws InputError.
void fetchWheels(std::span<const Wheel> wheels, Reporter& reporter);

}  // namespace wavtune
