#include "model/kernels/upload.h"

#include <numeric>

#include <ATen/ATen.h>

namespace wavtune {

at::Tensor stagingBuffer(int64_t count, at::ScalarType type, c10::Device device) {
    // ATen does not hand a pinned block out again before the copies from it have ended.
    return at::empty({count}, at::dtype(type).pinned_memory(!device.is_cpu()));
}

at::Tensor upload(const at::Tensor& staged, c10::Device device) {
    return staged.to(device, /*non_blocking=*/true);
}

at::Tensor download(const at::Tensor& values) {
    return values.is_cpu() ? values
                           : at::empty(values.sizes(), at::dtype(values.scalar_type()).pinned_memory(true))
                                 .copy_(values, /*non_blocking=*/true);
}

const at::Tensor& placesOf(const Packing& clips) {
    if (!clips.places.defined()) {
        std::vector<int32_t> places;
        for (const int64_t frames : clips.frames) {
            places.resize(places.size() + frames);
            std::iota(places.end() - frames, places.end(), 0);
        }
        clips.places = upload(places, clips.starts.device());
    }
    return clips.places;
}

at::Tensor startsOf(const std::vector<int64_t>& frames, c10::Device device) {
    std::vector<int32_t> starts = {0};
    for (const int64_t count : frames) {
        starts.push_back(starts.back() + static_cast<int32_t>(count));
    }
    return upload(starts, device);
}

}  // namespace wavtune
