#include "core/speech/weights/weight_mean.h"

#include <algorithm>

namespace wavtune {

void WeightMean::read(const std::string& name, std::span<float> values) const {
    std::vector<double> sums(values.size());
    for (const auto& store : stores_) {
        store->read(name, values);
        std::ranges::transform(sums, values, sums.begin(), std::plus());
    }
    std::ranges::transform(sums, values.begin(), [this](double sum) {
        return static_cast<float>(sum / static_cast<double>(stores_.size()));
    });
}

}  // namespace wavtune
