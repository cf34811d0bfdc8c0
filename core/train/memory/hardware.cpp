#include "core/train/memory/hardware.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>

#include "core/base/error.h"
#include "core/platform/devices/cpu_speed.h"
#include "core/platform/devices/usage.h"

namespace wavtune::train {
namespace {

/// A GPU that drives a display keeps this much free, because the desktop's needs change.
constexpr int64_t kDisplayHeadroom = 1024 * kMiB;
constexpr int kFirstCapabilityWithBf16 = 80;
constexpr int64_t kUnknownBytes = 1'000'000'000'000'000;

/// Each kind is keyed by the lowest compute capability that it covers. The rates are estimates.
constexpr std::array<std::pair<int, GpuKind>, 6> kGpuKinds = {{{0, {"a T4", 20e12, 4e12, 6e9}},
                                                               {80, {"an A100", 170e12, 15e12, 12e9}},
                                                               {86, {"an RTX 3090", 50e12, 20e12, 12e9}},
                                                               {89, {"an RTX 4090", 100e12, 40e12, 12e9}},
                                                               {90, {"an H100", 370e12, 40e12, 25e9}},
                                                               {120, {"an RTX 5090", 140e12, 55e12, 25e9}}}};

/// If the compute capability is unknown (0), it is guessed from the memory size.
GpuKind gpuKindOf(int capability, int64_t bytes) {
    if (capability == 0) {
        capability = bytes >= 65'536 * kMiB ? 90 : bytes >= 20'480 * kMiB ? 89 : 75;
    }
    return std::prev(std::ranges::upper_bound(kGpuKinds, capability, {}, &std::pair<int, GpuKind>::first))
        ->second;
}

/// This is the default for GPUs whose link is unknown.
platform::Link linkThroughHost(const GpuKind& gpu) {
    return {.bytesPerSecond = gpu.hostBytesPerSecond, .name = "PCIe through the host"};
}

/// Reads the number after `key` in a file of the Linux kernel, or the file's first number if there is no key.
std::optional<int64_t> readKernelNumber(const char* file, std::string_view key = {}) {
    std::ifstream stream(file);
    for (std::string word; !key.empty() && word != key && stream >> word;) {
    }
    int64_t figure = 0;
    return stream >> figure ? std::optional(figure) : std::nullopt;
}

/// The host memory that is available without swapping, within a container's limit.
int64_t freeHostBytes() {
    const int64_t allowed =
        readKernelNumber("/sys/fs/cgroup/memory.max").value_or(std::numeric_limits<int64_t>::max());
    return std::min(platform::hostMemory().availableBytes,
                    allowed - readKernelNumber("/sys/fs/cgroup/memory.stat", "anon").value_or(0));
}

}  // namespace

HostResources HostResources::here() {
    return {freeHostBytes(), platform::cpuHasBf16()};
}

Hardware hardwareOf(const std::vector<platform::Device>& devices, const HostResources& host) {
    const int64_t freeHere = host.freeBytes;
    const int64_t ranksHere = std::ranges::count(devices, devices.front().host, &platform::Device::host);
    Hardware hardware{.areGpus = devices.front().isGpu(),
                      .cpuHasBf16 = host.cpuHasBf16,
                      .cpuFlops = host.cpuFlops,
                      .hostBytes = freeHere / ranksHere * std::ssize(devices)};
    for (const platform::Device& device : devices) {
        if (!hardware.areGpus) {
            hardware.devices.push_back({device.label, freeHere / ranksHere - kCpuProcessBytes});
            continue;
        }
        // If the driver reports no size, as with unified memory, the dry run finds out what fits.
        const int64_t free = device.totalBytes > 0 ? device.freeBytes : kUnknownBytes;
        hardware.devices.push_back(
            {device.label, free - (device.drivesDisplay ? kDisplayHeadroom : 0),
             device.computeCapability == 0 || device.computeCapability >= kFirstCapabilityWithBf16});
    }
    if (hardware.areGpus) {
        std::vector<GpuKind> kinds(devices.size());
        std::ranges::transform(devices, kinds.begin(), [](const platform::Device& device) {
            return gpuKindOf(device.computeCapability, device.totalBytes);
        });
        hardware.gpu = std::ranges::min(kinds, {}, &GpuKind::halfFlops);
        const platform::Link known = devices.size() > 1 ? platform::linkAmong(devices) : platform::Link();
        hardware.link = known.bytesPerSecond > 0 ? known : linkThroughHost(hardware.gpu);
    }
    return hardware;
}

Hardware assumedHardware(const std::vector<int64_t>& gpuBytes) {
    Hardware hardware{.areGpus = true, .hostBytes = std::numeric_limits<int64_t>::max()};
    for (const int64_t bytes : gpuBytes) {
        hardware.devices.push_back({fmt::format("GPU {}", hardware.devices.size()), bytes});
    }
    hardware.gpu = gpuKindOf(0, std::ranges::min(gpuBytes));
    hardware.link = linkThroughHost(hardware.gpu);
    return hardware;
}

}  // namespace wavtune::train
