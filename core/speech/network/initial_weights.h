#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/random.h"
#include "core/speech/network/heads.h"

namespace wavtune::speech {

/// The values that a network starts from: a store's, and seeded random ones for what is new.
class InitialWeights {
public:
    /// `headRows` gives, per class, the row of the store's head to keep, or -1. `origin` is for messages.
    /// Throws InputError if an encoder weight is missing or has the wrong shape.
    InitialWeights(std::unique_ptr<WeightStore> store, const fs::path& origin, const ModelConfig& config,
                   std::vector<int64_t> headRows, RandomKey key, bool renewsAdapters = false);

    void read(const TensorLayout& tensor, std::span<float> values) const;

    /// One line: what is loaded, what is new and what is dropped.
    std::string summary() const;

private:
    bool isOfHead(const TensorLayout& tensor) const { return tensor.name.starts_with(headPrefix_); }
    /// False if the store lacks a tensor that may be new.
    bool match(const TensorLayout& tensor, bool mayBeNew, const fs::path& origin);
    void draw(const TensorLayout& tensor, Random& random, std::span<float> values) const;
    void readHead(const TensorLayout& tensor, std::span<float> values) const;

    std::unique_ptr<WeightStore> store_;
    std::string encoderPrefix_;
    std::string headPrefix_;
    std::map<std::string, std::string> storedNames_;  ///< by our name; new tensors are absent
    std::vector<int64_t> headRows_;
    std::vector<std::string> newParts_;
    int64_t weightCount_ = 0;
    int64_t favouredClass_;
    double initializerRange_;
    RandomKey key_;
};

/// The classes of a store's CTC head, or of the head of that name; empty if it has none.
std::optional<int64_t> storedHeadRows(const WeightStore& store,
                                      std::string_view headName = config::kCtcLinear);

}  // namespace wavtune::speech
