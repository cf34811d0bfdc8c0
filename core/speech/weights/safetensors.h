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

/// Writes in place, without syncing: callers stage the file, then publish it. `asHalf` stores fp16 instead of
/// fp32, and throws InputError for a value that is too large for that.
void writeSafetensors(const fs::path& file, const std::vector<TensorToWrite>& tensors, bool asHalf = false);
void writeSafetensors(const fs::path& file, const WeightStore& store, bool asHalf = false);

}  // namespace wavtune::speech
