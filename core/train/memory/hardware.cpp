#include "core/train/memory/hardware.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/platform/devices/host_usage.h"

namespace wavtune {
namespace {

/// A desktop's needs change as windows open.
constexpr int64_t kDisplayHeadroom = 1024 * kMiB;
constexpr int kFirstCapabilityWithBf16 = 80;
constexpr int64_t kUnknownBytes = 1'000'000'000'000'000;

/// By the first compute capability that each stands for. None of this is measured.
constexpr std::array<std::pair<int, GpuKind>, 6> kGpuKinds = {{{0, {"a T4", 20e12, 4e12, 6e9}},
                                                               {80, {"an A100", 170e12, 15e12, 12e9}},
                                                               {86, {"an RTX 3090", 50e12, 20e12, 12e9}},
                                                               {89, {"an RTX 4090", 100e12, 40e12, 12e9}},
                                                               {90, {"an H100", 370e12, 40e12, 25e9}},
                                                               {120, {"an RTX 5090", 140e12, 55e12, 25e9}}}};

/// Where the compute capability is unknown, and so 0, the memory suggests one.
GpuKind gpuKindOf(int capability, int64_t bytes) {
    if (capability == 0) {
        capability = bytes >= 65'536 * kMiB ? 90 : bytes >= 20'480 * kMiB ? 89 : 75;
    }
    return std::prev(std::ranges::upper_bound(kGpuKinds, capability, {}, &std::pair<int, GpuKind>::first))
        ->second;
}

/// For GPUs of whose link nothing is known.
Link linkThroughHost(const GpuKind& gpu) {
    return {.bytesPerSecond = gpu.hostBytesPerSecond, .name = "PCIe through the host"};
}

/// The number after `key` in one of the kernel's lists; the first of the file without a key.
std::optional<int64_t> kernelFigure(const char* file, std::string_view key = {}) {
    std::ifstream stream(file);
    for (std::string word; !key.empty() && word != key && stream >> word;) {
    }
    int64_t figure = 0;
    return stream >> figure ? std::optional(figure) : std::nullopt;
}

/// What can be had without swapping, within a container's limit.
int64_t freeHostBytes() {
    const int64_t allowed =
        kernelFigure("/sys/fs/cgroup/memory.max").value_or(std::numeric_limits<int64_t>::max());
    return std::min(hostMemory().availableBytes,
                    allowed - kernelFigure("/sys/fs/cgroup/memory.stat", "anon").value_or(0));
}

}  // namespace

Hardware hardwareOf(const std::vector<Device>& devices) {
    const int64_t freeHere = freeHostBytes();
    const int64_t ranksHere = std::ranges::count(devices, devices.front().host, &Device::host);
    Hardware hardware{.areGpus = devices.front().isGpu(),
                      .hostBytes = freeHere / ranksHere * std::ssize(devices)};
    for (const Device& device : devices) {
        if (!hardware.areGpus) {
            hardware.devices.push_back({device.label, freeHere / ranksHere - kCpuProcessBytes});
            continue;
        }
        // Where the driver tells no size, as where a GPU shares the host's memory, the rehearsal finds out
        // what fits.
        const int64_t free = device.totalBytes > 0 ? device.freeBytes : kUnknownBytes;
        hardware.devices.push_back(
            {device.label, free - (device.drivesDisplay ? kDisplayHeadroom : 0),
             device.computeCapability == 0 || device.computeCapability >= kFirstCapabilityWithBf16});
    }
    if (hardware.areGpus) {
        std::vector<GpuKind> kinds(devices.size());
        std::ranges::transform(devices, kinds.begin(), [](const Device& device) {
            return gpuKindOf(device.computeCapability, device.totalBytes);
        });
        hardware.gpu = std::ranges::min(kinds, {}, &GpuKind::halfFlops);
        const Link known = devices.size() > 1 ? linkAmong(devices) : Link();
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

}  // namespace wavtune
