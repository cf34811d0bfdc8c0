#pragma once

#include "core/base/files.h"
#include "model/device/backend.h"
#include "tests/support/devices.h"

namespace wavtune::test {

inline Backend& testBackend(bool gpu) {
    static const auto cuda = gpuCount() > 0 ? openCudaBackend(0) : nullptr;
    static const auto cpu = openCpuBackend(1);
    return *(gpu ? cuda : cpu);
}

inline c10::Device testDevice(bool gpu) {
    return testBackend(gpu).device();
}

inline void addDeviceRows() {
    QTest::addColumn<bool>("gpu");
    // The runs on the simulated accelerator would only repeat that row.
    if (environmentValue("WAVTUNE_DEVICE_MODULE").empty()) {
        QTest::newRow("cpu") << false;
    }
    QTest::newRow("gpu") << true;
}

}  // namespace wavtune::test

/// Declares `device`, from the row that addDeviceRows made.
#define FETCH_DEVICE()          \
    QFETCH(bool, gpu);          \
    SKIP_IF_SHORT_OF_GPUS(gpu); \
    const c10::Device device = testDevice(gpu)
