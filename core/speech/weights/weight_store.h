#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/files.h"

namespace wavtune {

using Shape = std::vector<int64_t>;

/// The named tensors of a weight file, read one at a time so that no second copy of a model is held.
class WeightStore {
public:
    virtual ~WeightStore() = default;

    virtual const std::map<std::string, Shape>& shapes() const = 0;

    /// Fills `values` in row-major order, whatever floating-point type and strides the file has.
    virtual void read(const std::string& name, std::span<float> values) const = 0;
};

/// Opens safetensors or a PyTorch pickle (zip or legacy), told apart by content. Reads only the index, and
/// throws InputError, naming the file, if it is truncated or malformed. Nothing in the file is executed.
std::unique_ptr<WeightStore> openWeightFile(const fs::path& file);

/// Opens the weights of a model folder, by HF's order of preference.
std::unique_ptr<WeightStore> openModelWeights(const fs::path& modelFolder);

}  // namespace wavtune
