#pragma once

#include "core/platform/devices/device_choice.h"

namespace wavtune {

// A `--devices` value on this machine. Under a launcher, each of its ranks brings one device.

std::vector<Device> resolveDevices(const std::string& request, Reporter& reporter);
int64_t countBatchDevices(const std::string& request);

}  // namespace wavtune
