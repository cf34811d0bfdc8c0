#pragma once

#include "model/device/backend.h"
#include "tests/support/devices.h"

namespace wavtune::test {

inline c10::Device testDevice(bool gpu) {
    if (!gpu) {
        static const auto cpu = openCpuBackend(1);
        return cpu->device();
    }
    static const auto cuda = openCudaBackend(0);
    return cuda->device();
}

inline void addDeviceRows() {
    QTest::addColumn<bool>("gpu");
    QTest::newRow("cpu") << false;
    QTest::newRow("gpu") << true;
}

}  // namespace wavtune::test

/// Declares `device`, from the row that addDeviceRows made.
#define FETCH_DEVICE()          \
    QFETCH(bool, gpu);          \
    SKIP_IF_SHORT_OF_GPUS(gpu); \
    const c10::Device device = testDevice(gpu)
