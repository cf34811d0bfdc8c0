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

#include <nvml.h>

/// What a handle points to.
struct nvmlDevice_st {  // NOLINT(readability-identifier-naming): the name is NVIDIA's.
    unsigned index;
};

namespace {

constexpr uint64_t kGiB = uint64_t{1} << 30;
constexpr unsigned kBusyCard = 1;
constexpr unsigned kNarrowCard = 3;

constexpr unsigned kCards = 4;
/// The cards, and then the MIG instances in slots 0 and 2.
std::array<nvmlDevice_st, kCards + 2> devices = {{{0}, {1}, {2}, {3}, {4}, {5}}};
std::atomic<int> users = 0;

int numberFromEnvironment(const char* name, int fallback) {
    const char* value = std::getenv(name);
    return value != nullptr ? std::atoi(value) : fallback;
}

template <class T>
nvmlReturn_t answer(T* place, T value) {
    *place = value;
    return NVML_SUCCESS;
}

bool isInstance(unsigned card) {
    return card >= kCards;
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

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): ours give the units.
nvmlReturn_t nvmlInit_v2() {
    const auto result = static_cast<nvmlReturn_t>(numberFromEnvironment("STAND_IN_NVML_INIT", NVML_SUCCESS));
    users += result == NVML_SUCCESS ? 1 : 0;
    return result;
}

nvmlReturn_t nvmlShutdown() {
    --users;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
    if (users == 0) {
        return NVML_ERROR_UNINITIALIZED;
    }
    *count = kCards;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
    *device = &devices.at(index);
    return numberFromEnvironment("STAND_IN_NVML_LOST", -1) == static_cast<int>(index) ? NVML_ERROR_GPU_IS_LOST
                                                                                      : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
    for (unsigned index = 0; index < kCards; ++index) {
        if (uuidOf(index) == uuid) {
            return nvmlDeviceGetHandleByIndex_v2(index, device);
        }
    }
    return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned* count) {
    return answer(count, isDivided(device->index) ? 7U : 0U);
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned slot,
                                                 nvmlDevice_t* migDevice) {
    return isDivided(device->index) && (slot == 0 || slot == 2)
               ? answer(migDevice, &devices.at(kCards + slot / 2))
               : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned* index) {
    return answer(index, device->index);
}

nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned length) {
    std::snprintf(version, length, "580.65.06");
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int* version) {
    return answer(version, numberFromEnvironment("STAND_IN_NVML_CUDA", 13010));
}

nvmlReturn_t nvmlSystemGetProcessName(unsigned pid, char* name, unsigned length) {
    std::snprintf(name, length, "/usr/bin/python3");
    return pid == 4242 ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
    if (isInstance(device->index)) {
        return NVML_ERROR_NOT_SUPPORTED;
    }
    const int capability = numberFromEnvironment("STAND_IN_NVML_CAPABILITY", 75);
    *major = capability / 10;
    return answer(minor, capability % 10);
}

nvmlReturn_t nvmlDeviceGetDisplayActive(nvmlDevice_t device, nvmlEnableState_t* active) {
    return answer(active, device->index == 0 ? NVML_FEATURE_ENABLED : NVML_FEATURE_DISABLED);
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* utilization) {
    return answer(utilization,
                  device->index == kBusyCard ? nvmlUtilization_t{97, 60} : nvmlUtilization_t{0, 0});
}

nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t device, nvmlTemperature_t* temperature) {
    return temperature->sensorType == NVML_TEMPERATURE_GPU
               ? answer(&temperature->temperature, device->index == kBusyCard ? 74 : 35)
               : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* milliwatts) {
    return device->index == kNarrowCard ? NVML_ERROR_NOT_SUPPORTED
                                        : answer(milliwatts, device->index == kBusyCard ? 68'500U : 9'000U);
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t /*device*/, unsigned* milliwatts) {
    return answer(milliwatts, 70'000U);
}

nvmlReturn_t nvmlDeviceGetMaxPcieLinkGeneration(nvmlDevice_t /*device*/, unsigned* generation) {
    return answer(generation, 3U);
}

nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t /*device*/, unsigned* lanes) {
    return answer(lanes, 16U);
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned* lanes) {
    return answer(lanes, device->index == kNarrowCard ? 4U : 16U);
}

nvmlReturn_t nvmlDeviceGetP2PStatus(nvmlDevice_t device1, nvmlDevice_t device2,
                                    nvmlGpuP2PCapsIndex_t p2pIndex, nvmlGpuP2PStatus_t* p2pStatus) {
    const bool isOffered =
        p2pIndex == NVML_P2P_CAPS_INDEX_READ ||
        (p2pIndex == NVML_P2P_CAPS_INDEX_NVLINK && numberFromEnvironment("STAND_IN_NVML_NVLINK", 0) == 1);
    return answer(p2pStatus, isOffered && device1->index / 2 == device2->index / 2
                                 ? NVML_P2P_STATUS_OK
                                 : NVML_P2P_STATUS_IOH_TOPOLOGY_NOT_SUPPORTED);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t /*device*/, char* name, unsigned length) {
    std::snprintf(name, length, "Stand-in T4");
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned length) {
    std::snprintf(uuid, length, "%s", uuidOf(device->index).c_str());
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
    const uint64_t total = kGiB * (device->index == kCards ? 4 : device->index == kCards + 1 ? 8 : 16);
    *memory = {total, total - usedBytesOf(device->index), usedBytesOf(device->index)};
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned* count,
                                                     nvmlProcessInfo_t* processes) {
    const unsigned room = *count;
    *count = device->index == kBusyCard ? 2 : device->index == 0 ? 1 : 0;
    if (room < *count) {
        return NVML_ERROR_INSUFFICIENT_SIZE;
    }
    if (device->index == kBusyCard) {
        processes[0] = {4242, 9 * kGiB, 0, 0};
        processes[1] = {4343, ~uint64_t{0}, 0, 0};  // the size is unknown
    } else if (device->index == 0) {
        processes[0] = {2121, kGiB / 4, 0, 0};
    }
    return NVML_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
