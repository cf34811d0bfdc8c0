#pragma once

#include <algorithm>
#include <cmath>

#include "core/speech/weights/weight_store.h"

// A safetensors file whose matrices are bytes. Each 64 values in a row share a step, so that one large weight
// coarsens few others. A tensor's steps are another tensor, under its name with a suffix.
namespace wavtune::speech {

/// In the file's metadata, where HF's files say "pt".
inline constexpr std::string_view kInt8Format = "wavtune-int8-1";

/// Replaces the values with whole numbers from -127 to 127, and returns the step that those count.
inline float roundToBytes(std::span<float> values) {
    const auto [lowest, highest] = std::ranges::minmax(values);
    const float step = std::max({highest, -lowest, 1e-30F}) / INT8_MAX;
    std::ranges::transform(values, values.begin(),
                           [step](float value) { return std::nearbyint(value / step); });
    return step;
}

void writeInt8Weights(const fs::path& file, const WeightStore& store);

/// The values that such a file stands for.
std::unique_ptr<WeightStore> dequantised(std::unique_ptr<WeightStore> file, const fs::path& origin);

}  // namespace wavtune::speech
