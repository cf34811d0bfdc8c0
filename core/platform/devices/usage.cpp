#include "core/platform/devices/usage.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <fstream>
#include <limits>
#include <sstream>
#include <thread>

#include <fmt/core.h>
#include <unistd.h>

#include "core/platform/devices/nvml.h"

namespace wavtune::platform {

HostMemory hostMemory() {
    HostMemory memory;
    std::ifstream file("/proc/meminfo");
    std::string name;
    for (int64_t kibibytes = 0; file >> name >> kibibytes;) {
        memory.totalBytes = name == "MemTotal:" ? kibibytes * 1024 : memory.totalBytes;
        memory.availableBytes = name == "MemAvailable:" ? kibibytes * 1024 : memory.availableBytes;
        file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    }
    return memory;
}

std::string hostName() {
    std::array<char, HOST_NAME_MAX + 1> name{};
    gethostname(name.data(), HOST_NAME_MAX);
    return name.data();
}

std::string bootId() {
    std::string id;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
    return id;
}

ProcessUsage processUsage(int pid) {
    // Numbered as in proc(5). The second field is the program's name in brackets, which may hold anything.
    enum Field {
        kFirstNumber = 4,
        kMinorFaults = 10,
        kMajorFaults = 12,
        kUser = 14,
        kSystem = 15,
        kStartTime = 22,
        kPages = 24
    };
    std::string line;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), line);
    std::istringstream text(line.substr(line.rfind(')') + 1));
    char state = 0;
    text >> state;
    std::array<int64_t, kPages + 1> fields{};
    for (int field = kFirstNumber; field <= kPages; ++field) {
        text >> fields[field];
    }
    return {fields[kPages] * sysconf(_SC_PAGESIZE),
            static_cast<double>(fields[kUser] + fields[kSystem]) / static_cast<double>(sysconf(_SC_CLK_TCK)),
            fields[kMinorFaults] + fields[kMajorFaults],
            state != 0 && state != 'Z' && state != 'X' ? std::optional(fields[kStartTime]) : std::nullopt};
}

DeviceUsage usageOfGpu(const Gpu& gpu, int pid, int64_t usedBefore) {
    const int64_t used = gpu.totalBytes - gpu.freeBytes;
    // In a container the driver may know the process by another number. Then what has been added is its own.
    const auto listed = std::ranges::find(gpu.processes, pid, &GpuProcess::pid);
    const bool known = listed != gpu.processes.end() && listed->bytes;
    const int64_t own = std::clamp<int64_t>(known ? *listed->bytes : used - usedBefore, 0, used);
    return {own, used - own, gpu.totalBytes,
            gpu.loadPercent ? std::optional(*gpu.loadPercent / 100.0) : std::nullopt};
}

class UsageMeter::Probe {
public:
    Probe(Device device, int pid, double cores) : device_(std::move(device)), pid_(pid), cores_(cores) {}

    std::optional<DeviceUsage> sample() { return device_.isGpu() ? sampleGpu() : sampleHost(); }

private:
    std::optional<DeviceUsage> sampleGpu() {
        if (!nvml_) {
            nvml_.emplace();
        }
        const std::optional<Gpu> gpu = nvml_->read(device_.uuid);
        return gpu ? std::optional(usageOfGpu(*gpu, pid_, device_.totalBytes - device_.freeBytes))
                   : std::nullopt;
    }

    DeviceUsage sampleHost() {
        const HostMemory host = hostMemory();
        const ProcessUsage process = processUsage(pid_);
        DeviceUsage usage{process.residentBytes,
                          std::max<int64_t>(host.totalBytes - host.availableBytes - process.residentBytes, 0),
                          host.totalBytes};
        const double seconds = std::exchange(sinceSample_, {}).seconds();
        if (const std::optional<double> before = std::exchange(cpuSeconds_, process.cpuSeconds)) {
            usage.load = std::clamp((process.cpuSeconds - *before) / (seconds * cores_), 0.0, 1.0);
        }
        return usage;
    }

    Device device_;
    int pid_;
    double cores_;
    std::optional<Nvml> nvml_;
    std::optional<double> cpuSeconds_;
    Stopwatch sinceSample_;
};

UsageMeter::UsageMeter(const Device& device, int pid, double cores)
    : probe_(std::make_shared<Probe>(device, pid, cores)) {}

UsageMeter::~UsageMeter() {
    if (pending_.valid()) {
        pending_.wait_for(std::chrono::seconds(2));
    }
}

std::optional<DeviceUsage> UsageMeter::take() {
    if (pending_.valid()) {
        return pending_.wait_for(std::chrono::seconds(0)) == std::future_status::ready ? pending_.get()
                                                                                       : std::nullopt;
    }
    if (sinceStart_.seconds() >= nextDue_) {
        nextDue_ = std::floor(sinceStart_.seconds()) + 1;
        startSample();
    }
    return std::nullopt;
}

void UsageMeter::startSample() {
    // Unlike std::async's, this future does not wait in its destructor.
    std::packaged_task<std::optional<DeviceUsage>()> task([probe = probe_] { return probe->sample(); });
    pending_ = task.get_future();
    std::thread(std::move(task)).detach();
}

}  // namespace wavtune::platform
