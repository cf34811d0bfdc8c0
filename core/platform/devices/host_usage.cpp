#include "core/platform/devices/host_usage.h"

#include <array>
#include <climits>
#include <fstream>
#include <limits>
#include <sstream>

#include <fmt/core.h>
#include <unistd.h>

namespace wavtune {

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

}  // namespace wavtune
