#pragma once

#include <vector>

#include "model/kernels/kernel_table.h"

namespace wavtune {

/// Host memory, to be filled and then uploaded with no further copy.
at::Tensor stagingBuffer(int64_t count, at::ScalarType type, c10::Device device);

/// Copies values to a device without making the host wait.
at::Tensor upload(const at::Tensor& staged, c10::Device device);

template <class T>
at::Tensor upload(const std::vector<T>& values, c10::Device device) {
    const at::Tensor staged = stagingBuffer(std::ssize(values), c10::CppTypeToScalarType<T>::value, device);
    std::ranges::copy(values, staged.data_ptr<T>());
    return upload(staged, device);
}

/// Where each of the packed clips starts, and then their end, as int32.
at::Tensor startsOf(const std::vector<int64_t>& frames, c10::Device device);

/// [total frames], int32: each frame's number within its clip. It is uploaded once.
const at::Tensor& placesOf(const Packing& clips);

/// On the host, without waiting: the result is whole only once the host has next waited for the device.
at::Tensor download(const at::Tensor& values);

}  // namespace wavtune
