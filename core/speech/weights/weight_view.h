#pragma once

#include "core/speech/weights/weight_store.h"

namespace wavtune {

/// Tensors of other stores, under names of the caller's choice.
class WeightView : public WeightStore {
public:
    /// A later tensor replaces an earlier one of the same name.
    void add(const std::string& name, const std::shared_ptr<const WeightStore>& store,
             const std::string& storedName);
    void addAll(const std::shared_ptr<const WeightStore>& store);

    const std::map<std::string, Shape>& shapes() const override { return shapes_; }
    void read(const std::string& name, std::span<float> values) const override;

private:
    std::map<std::string, Shape> shapes_;
    std::map<std::string, std::pair<std::shared_ptr<const WeightStore>, std::string>> sources_;
};

}  // namespace wavtune
