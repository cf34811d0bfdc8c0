#pragma once

#include "core/speech/weights/weight_store.h"

namespace wavtune {

/// The mean of stores that all have the first one's tensors.
class WeightMean : public WeightStore {
public:
    explicit WeightMean(std::vector<std::unique_ptr<WeightStore>> stores) : stores_(std::move(stores)) {}

    const std::map<std::string, Shape>& shapes() const override { return stores_.front()->shapes(); }
    void read(const std::string& name, std::span<float> values) const override;

private:
    std::vector<std::unique_ptr<WeightStore>> stores_;
};

}  // namespace wavtune
