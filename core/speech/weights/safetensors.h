#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/speech/weights/tensor_file.h"

namespace wavtune::speech {

struct TensorToWrite {
    std::string name;
    Shape shape;
    /// Called once, in order; the values need only last until the next tensor's call.
    std::function<std::span<const float>()> values;
    ElementType type = ElementType::Float32;  ///< or Float16, or Int8 for whole numbers
};

/// Writes in place, without syncing: callers stage the file, then publish it. Throws InputError for a value
/// that is too large for fp16. HF refuses a file whose `format` does not name its framework.
void writeSafetensors(const fs::path& file, const std::vector<TensorToWrite>& tensors,
                      std::string_view format = "pt");
void writeSafetensors(const fs::path& file, const WeightStore& store,
                      ElementType type = ElementType::Float32);

}  // namespace wavtune::speech
