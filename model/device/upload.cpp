#include "model/device/upload.h"

#include <algorithm>

#include <ATen/ATen.h>

namespace wavtune {

at::Tensor upload(const void* values, int64_t count, at::ScalarType type, c10::Device device) {
    // ATen does not hand a pinned block out again before the copies from it have ended.
    const at::Tensor onHost = at::empty({count}, at::dtype(type).pinned_memory(!device.is_cpu()));
    std::copy_n(static_cast<const char*>(values), onHost.nbytes(), static_cast<char*>(onHost.data_ptr()));
    return onHost.to(device, /*non_blocking=*/true);
}

at::Tensor download(const at::Tensor& values) {
    return values.is_cpu() ? values
                           : at::empty(values.sizes(), at::dtype(values.scalar_type()).pinned_memory(true))
                                 .copy_(values, /*non_blocking=*/true);
}

at::Tensor startsOf(const std::vector<int64_t>& frames, c10::Device device) {
    std::vector<int32_t> starts = {0};
    for (const int64_t count : frames) {
        starts.push_back(starts.back() + static_cast<int32_t>(count));
    }
    return upload(starts, device);
}

}  // namespace wavtune
