#pragma once

#include <ATen/core/Tensor.h>

#include "core/base/random.h"

namespace wavtune {

/// One use of dropout. The same key drops the same elements, which is what lets a stage be computed twice.
struct Dropout {
    double rate = 0;
    RandomKey key;
};

at::Tensor applyDropout(const at::Tensor& input, const Dropout& dropout);

/// Makes ATen's next draws on `device` follow from `key`.
void seedDevice(c10::Device device, RandomKey key);

}  // namespace wavtune
