#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/random.h"
#include "core/network/layout.h"

namespace wavtune {

/// The values that a network starts from: a model folder's, and seeded random ones for what is new.
class InitialWeights {
public:
    /// `headRows` gives, per class, the row of the folder's head to keep, or -1.
    /// Throws InputError if an encoder weight is missing or has the wrong shape.
    InitialWeights(const fs::path& modelFolder, const ModelConfig& config, std::vector<int64_t> headRows,
                   RandomKey key);

    void read(const TensorLayout& tensor, std::span<float> values) const;

    /// One line: what is loaded, what is new and what is dropped.
    std::string summary() const;

private:
    void readHead(const TensorLayout& tensor, std::span<float> values) const;

    std::unique_ptr<WeightStore> store_;
    std::map<std::string, std::string> storedNames_;  ///< by our name; new tensors are absent
    std::vector<int64_t> headRows_;
    std::vector<std::string> newParts_;
    int64_t weightCount_ = 0;
    double initializerRange_;
    RandomKey key_;
};

/// The classes of a model folder's CTC head; empty if it has none.
std::optional<int64_t> storedHeadRows(const fs::path& modelFolder);

}  // namespace wavtune
