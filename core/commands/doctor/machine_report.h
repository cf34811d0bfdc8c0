#pragma once

#include "core/platform/devices/devices.h"

namespace wavtune::commands {

/// The versions of wavtune and of the libraries that it has loaded, by name.
std::map<std::string, std::string> libraryVersions();

/// Lines on each GPU and each pair of them, or on why there is none.
std::string describeGpus(const platform::GpuSurvey& survey);

/// What would keep these GPUs from training, or slow them down, each with its remedy.
std::vector<std::string> concernsAbout(const platform::GpuSurvey& survey);

}  // namespace wavtune::commands
