#pragma once

#include <memory>

#include "core/platform/devices/devices.h"

struct nvmlDevice_st;  // NOLINT(readability-identifier-naming): the name is NVIDIA's.

namespace wavtune::platform {

/// A session with NVIDIA's management library. Opening one can take seconds; asking it is quick.
class Nvml {
public:
    explicit Nvml(const std::string& library = kNvmlLibrary);
    Nvml(const Nvml&) = delete;
    Nvml& operator=(const Nvml&) = delete;
    ~Nvml();

    GpuSurvey survey() const;

    /// One GPU as it is now, without its peers. Empty if it has failed.
    std::optional<Gpu> read(const std::string& uuid) const;

private:
    using Handle = nvmlDevice_st*;

    std::optional<Gpu> describe(Handle device) const;
    std::vector<Gpu> migInstancesOf(Handle device) const;
    std::optional<int> celsiusOf(Handle device) const;
    std::vector<GpuProcess> processesOn(Handle device) const;
    PeerAccess accessBetween(Handle from, Handle to) const;

    std::unique_ptr<void, int (*)(void*)> library_;
    int initResult_;
};

}  // namespace wavtune::platform
