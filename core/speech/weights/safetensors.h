#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/speech/weights/weight_store.h"

namespace wavtune::speech {

struct TensorToWrite {
    std::string name;
    Shape shape;
    /// Called once, in order; the values need only last until the next tensor's call.
    std::function<std::span<const float>()> values;
};

/// Writes fp32 tensors in place, without syncing: callers stage the file, then publish it.
void writeSafetensors(const fs::path& file, const std::vector<TensorToWrite>& tensors);
void writeSafetensors(const fs::path& file, const WeightStore& store);

}  // namespace wavtune::speech
