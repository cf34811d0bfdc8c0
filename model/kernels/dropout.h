#pragma once

#include <cmath>

#include "core/base/random.h"
#include "model/kernels/dropout_mask.h"

namespace wavtune {

/// One use of dropout. The same key drops the same elements, which is what lets a stage be computed twice.
struct Dropout {
    double rate = 0;
    RandomKey key = RandomKey();

    DropoutMask mask() const {
        return {static_cast<unsigned>(key.bits()), static_cast<unsigned>(key.bits() >> 32),
                static_cast<unsigned>(std::lround(rate * 0x1p16)), static_cast<float>(1 / (1 - rate))};
    }
};

}  // namespace wavtune
