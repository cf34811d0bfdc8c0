#pragma once

#include "core/base/reporter.h"
#include "core/platform/devices/devices.h"

namespace wavtune::platform {

/// Why this build's CUDA cannot run on that GPU or driver, and the fix. Empty if it can, or if the driver
/// does not tell.
std::string whyUnsupported(const Gpu& gpu, const GpuSurvey& survey);

inline constexpr int kMaxCpuRanks = 64;

/// The GPUs that a value of CUDA_VISIBLE_DEVICES leaves, in its order. As in CUDA, an entry that names no
/// GPU ends the list. Its numbers are taken as nvidia-smi's.
GpuSurvey keepVisibleGpus(const GpuSurvey& survey, const std::string& cudaVisibleDevices);

/// Those that this process's CUDA_VISIBLE_DEVICES leaves.
GpuSurvey keepVisibleGpus(const GpuSurvey& survey);
GpuSurvey surveyVisibleGpus();

/// Of a `--devices` value.
bool requestsCpu(const std::string& request);

/// One Device per rank for a `--devices` value: auto, all, cpu, cpu:N, or a list of numbers or UUIDs.
std::vector<Device> chooseDevices(const std::string& request, const GpuSurvey& visible, Reporter& reporter);

/// The devices that HF's per-device batch flags count. With `auto` they are all visible GPUs, as in HF, so
/// that an update's size does not depend on which are idle.
int64_t countBatchDevices(const std::string& request, const GpuSurvey& visible);

/// The device of a rank that a launcher has started: of the requested GPUs, the one at `localRank`, or the
/// only one if the launcher has hidden the rest.
Device chooseLaunchedDevice(const std::string& request, const GpuSurvey& visible, int localRank,
                            Reporter& reporter);

}  // namespace wavtune::platform
