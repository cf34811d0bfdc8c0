// A stand-in for NVIDIA's management library, with four 16 GiB cards. Two processes compute on card 1.
// STAND_IN_NVML_INIT sets the result of nvmlInit_v2; STAND_IN_NVML_LOST names a card that has failed.

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int kSuccess = 0;
constexpr int kUninitialized = 1;
constexpr int kInsufficientSize = 7;
constexpr int kGpuIsLost = 15;
constexpr uint64_t kGiB = uint64_t{1} << 30;
constexpr unsigned kBusyCard = 1;

struct Memory {
    uint64_t total, free, used;
};

struct ProcessInfo {
    unsigned pid;
    uint64_t usedGpuMemory;
    unsigned gpuInstanceId, computeInstanceId;
};

constexpr std::array<unsigned, 4> kCards = {0, 1, 2, 3};
int users = 0;

int numberFromEnvironment(const char* name, int fallback) {
    const char* value = std::getenv(name);
    return value != nullptr ? std::atoi(value) : fallback;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

int nvmlInit_v2() {
    const int result = numberFromEnvironment("STAND_IN_NVML_INIT", kSuccess);
    users += result == kSuccess ? 1 : 0;
    return result;
}

int nvmlShutdown() {
    --users;
    return kSuccess;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
    if (users == 0) {
        return kUninitialized;
    }
    *count = kCards.size();
    return kSuccess;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const unsigned** card) {
    *card = &kCards.at(index);
    return numberFromEnvironment("STAND_IN_NVML_LOST", -1) == static_cast<int>(index) ? kGpuIsLost : kSuccess;
}

int nvmlDeviceGetName(const unsigned* /*card*/, char* name, unsigned length) {
    std::snprintf(name, length, "Stand-in T4");
    return kSuccess;
}

int nvmlDeviceGetUUID(const unsigned* card, char* uuid, unsigned length) {
    std::snprintf(uuid, length, "GPU-%u0000000-0000-0000-0000-000000000000", *card);
    return kSuccess;
}

int nvmlDeviceGetMemoryInfo(const unsigned* card, Memory* memory) {
    const uint64_t used = *card == kBusyCard ? 10 * kGiB : 0;
    *memory = {16 * kGiB, 16 * kGiB - used, used};
    return kSuccess;
}

// Like an older driver, it has no _v3.
int nvmlDeviceGetComputeRunningProcesses_v2(const unsigned* card, unsigned* count, ProcessInfo* processes) {
    const unsigned room = *count;
    *count = *card == kBusyCard ? 2 : 0;
    if (room < *count) {
        return kInsufficientSize;
    }
    if (*card == kBusyCard) {
        processes[0] = {4242, 9 * kGiB, 0, 0};
        processes[1] = {4343, ~uint64_t{0}, 0, 0};  // the size is unknown
    }
    return kSuccess;
}
}
// NOLINTEND(readability-identifier-naming)
