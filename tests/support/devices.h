#pragma once

#include <QTest>

#include "core/launch/workers/rank_info.h"
#include "core/platform/devices/devices.h"
#include "tests/support/fixtures.h"

namespace wavtune::test {

inline size_t gpuCount() {
    RecordingReporter reporter;
    try {
        return resolveDevices("all", reporter).size();
    } catch (const std::exception&) {
        return 0;
    }
}

}  // namespace wavtune::test

#define SKIP_IF_SHORT_OF_GPUS(needed)                   \
    if (wavtune::test::gpuCount() < size_t(needed)) {   \
        QSKIP("needs more GPUs than this machine has"); \
    }
