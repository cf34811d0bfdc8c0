#pragma once

#include <string_view>

#include <ATen/core/Tensor.h>

namespace wavtune::simulated {

struct Cost {
    int64_t kernels = 0;  ///< launches, fills and copies included
    int64_t bytes = 0;    ///< of device memory, read and written outside products and attention
    int64_t waits = 0;    ///< times that the host stopped for the default stream
};

void addCost(std::string_view name, const Cost& cost);

/// Of those on the device. A value that is broadcast, or lies in several windows, counts once.
int64_t deviceBytesOf(at::TensorList tensors);

}  // namespace wavtune::simulated
