// A stand-in for NVIDIA's management library, with four 16 GiB T4s. Two processes compute on card 1.
// Card 0 drives a display, whose remote-desktop daemon has a small compute context. Card 3 sits in a narrow
// slot and cannot tell its power. Cards 0 and 1 are peers, and so are 2 and 3. STAND_IN_NVML_INIT sets the
// result of nvmlInit_v2; STAND_IN_NVML_LOST names a card that has failed; STAND_IN_NVML_CAPABILITY replaces
// their compute capability of 75, and STAND_IN_NVML_CUDA the driver's 13010. STAND_IN_NVML_BUSY_GIB is the
// memory in use on card 1, instead of 10. STAND_IN_NVML_MIG names a card that is divided into instances of 4
// and 8 GiB. With STAND_IN_NVML_NVLINK=1, peers have NVLink.

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

constexpr int kSuccess = 0;
constexpr int kUninitialized = 1;
constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;
constexpr int kInsufficientSize = 7;
constexpr int kGpuIsLost = 15;
constexpr uint64_t kGiB = uint64_t{1} << 30;
constexpr unsigned kBusyCard = 1;
constexpr unsigned kNarrowCard = 3;

struct Memory {
    uint64_t total, free, used;
};

struct Utilization {
    unsigned gpu, memory;
};

struct ProcessInfo {
    unsigned pid;
    uint64_t usedGpuMemory;
    unsigned gpuInstanceId, computeInstanceId;
};

constexpr std::array<unsigned, 4> kCards = {0, 1, 2, 3};
/// In slots 0 and 2. A MIG instance's handle is such a number too.
constexpr std::array<unsigned, 2> kInstances = {4, 5};
std::atomic<int> users = 0;

int numberFromEnvironment(const char* name, int fallback) {
    const char* value = std::getenv(name);
    return value != nullptr ? std::atoi(value) : fallback;
}

template <class T>
int answer(T* place, T value) {
    *place = value;
    return kSuccess;
}

bool isInstance(unsigned card) {
    return card >= kInstances[0];
}

bool isDivided(unsigned card) {
    return numberFromEnvironment("STAND_IN_NVML_MIG", -1) == static_cast<int>(card);
}

uint64_t usedBytesOf(unsigned card) {
    return card == kBusyCard ? numberFromEnvironment("STAND_IN_NVML_BUSY_GIB", 10) * kGiB : 0;
}

std::string uuidOf(unsigned card) {
    return (isInstance(card) ? "MIG-" : "GPU-") + std::to_string(card) +
           "0000000-0000-0000-0000-000000000000";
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

int nvmlDeviceGetHandleByUUID(const char* uuid, const unsigned** card) {
    for (const unsigned index : kCards) {
        if (uuidOf(index) == uuid) {
            return nvmlDeviceGetHandleByIndex_v2(index, card);
        }
    }
    return kNotFound;
}

int nvmlDeviceGetMaxMigDeviceCount(const unsigned* card, unsigned* count) {
    return answer(count, isDivided(*card) ? 7U : 0U);
}

int nvmlDeviceGetMigDeviceHandleByIndex(const unsigned* card, unsigned slot, const unsigned** instance) {
    return isDivided(*card) && (slot == 0 || slot == 2) ? answer(instance, &kInstances.at(slot / 2))
                                                        : kNotFound;
}

int nvmlDeviceGetIndex(const unsigned* card, unsigned* index) {
    return answer(index, *card);
}

int nvmlSystemGetDriverVersion(char* version, unsigned length) {
    std::snprintf(version, length, "580.65.06");
    return kSuccess;
}

int nvmlSystemGetCudaDriverVersion_v2(int* version) {
    return answer(version, numberFromEnvironment("STAND_IN_NVML_CUDA", 13010));
}

int nvmlSystemGetProcessName(unsigned pid, char* name, unsigned length) {
    std::snprintf(name, length, "/usr/bin/python3");
    return pid == 4242 ? kSuccess : kNotFound;
}

int nvmlDeviceGetCudaComputeCapability(const unsigned* card, int* major, int* minor) {
    if (isInstance(*card)) {
        return kNotSupported;
    }
    const int capability = numberFromEnvironment("STAND_IN_NVML_CAPABILITY", 75);
    *major = capability / 10;
    return answer(minor, capability % 10);
}

int nvmlDeviceGetDisplayActive(const unsigned* card, int* active) {
    return answer(active, *card == 0 ? 1 : 0);
}

int nvmlDeviceGetUtilizationRates(const unsigned* card, Utilization* utilization) {
    return answer(utilization, *card == kBusyCard ? Utilization{97, 60} : Utilization{0, 0});
}

int nvmlDeviceGetTemperature(const unsigned* card, int sensor, unsigned* celsius) {
    return sensor == 0 ? answer(celsius, *card == kBusyCard ? 74U : 35U) : kNotSupported;
}

int nvmlDeviceGetPowerUsage(const unsigned* card, unsigned* milliwatts) {
    return *card == kNarrowCard ? kNotSupported : answer(milliwatts, *card == kBusyCard ? 68'500U : 9'000U);
}

int nvmlDeviceGetEnforcedPowerLimit(const unsigned* /*card*/, unsigned* milliwatts) {
    return answer(milliwatts, 70'000U);
}

int nvmlDeviceGetMaxPcieLinkGeneration(const unsigned* /*card*/, unsigned* generation) {
    return answer(generation, 3U);
}

int nvmlDeviceGetMaxPcieLinkWidth(const unsigned* /*card*/, unsigned* lanes) {
    return answer(lanes, 16U);
}

int nvmlDeviceGetCurrPcieLinkWidth(const unsigned* card, unsigned* lanes) {
    return answer(lanes, *card == kNarrowCard ? 4U : 16U);
}

int nvmlDeviceGetP2PStatus(const unsigned* from, const unsigned* to, int capability, int* status) {
    constexpr int kRead = 0;
    constexpr int kNvLink = 2;
    constexpr int kOk = 0;
    constexpr int kTopologyNotSupported = 3;
    const bool isOffered = capability == kRead ||
                           (capability == kNvLink && numberFromEnvironment("STAND_IN_NVML_NVLINK", 0) == 1);
    return answer(status, isOffered && *from / 2 == *to / 2 ? kOk : kTopologyNotSupported);
}

int nvmlDeviceGetName(const unsigned* /*card*/, char* name, unsigned length) {
    std::snprintf(name, length, "Stand-in T4");
    return kSuccess;
}

int nvmlDeviceGetUUID(const unsigned* card, char* uuid, unsigned length) {
    std::snprintf(uuid, length, "%s", uuidOf(*card).c_str());
    return kSuccess;
}

int nvmlDeviceGetMemoryInfo(const unsigned* card, Memory* memory) {
    const uint64_t total = kGiB * (*card == kInstances[0] ? 4 : *card == kInstances[1] ? 8 : 16);
    *memory = {total, total - usedBytesOf(*card), usedBytesOf(*card)};
    return kSuccess;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const unsigned* card, unsigned* count, ProcessInfo* processes) {
    const unsigned room = *count;
    *count = *card == kBusyCard ? 2 : *card == 0 ? 1 : 0;
    if (room < *count) {
        return kInsufficientSize;
    }
    if (*card == kBusyCard) {
        processes[0] = {4242, 9 * kGiB, 0, 0};
        processes[1] = {4343, ~uint64_t{0}, 0, 0};  // the size is unknown
    } else if (*card == 0) {
        processes[0] = {2121, kGiB / 4, 0, 0};
    }
    return kSuccess;
}
}
// NOLINTEND(readability-identifier-naming)
