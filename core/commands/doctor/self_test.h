#pragma once

#include "core/commands/doctor/findings.h"
#include "core/launch/workers/worker_group.h"
#include "core/platform/devices/devices.h"

namespace wavtune::commands {

/// Makes one update of a small random model on `devices`, in several ways, and compares each
/// with that of one CPU rank in fp32. They are ordinary runs with these `--kernels`, in a temporary folder.
std::vector<Check> compareUpdates(const std::vector<platform::Device>& devices, const std::string& kernels,
                                  launch::WorkerListener& listener);

}  // namespace wavtune::commands
