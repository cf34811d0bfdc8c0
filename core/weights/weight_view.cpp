#include "core/weights/weight_view.h"

#include "core/base/wording.h"
#include "core/weights/safetensors_writer.h"
#include "core/weights/tensor_file.h"

namespace wavtune {

void WeightView::add(const std::string& name, const std::shared_ptr<const WeightStore>& store,
                     const std::string& storedName) {
    shapes_[name] = store->shapes().at(storedName);
    sources_[name] = {store, storedName};
}

void WeightView::addAll(const std::shared_ptr<const WeightStore>& store) {
    for (const auto& [name, shape] : store->shapes()) {
        add(name, store, name);
    }
}

void WeightView::read(const std::string& name, std::span<float> values) const {
    const auto source = sources_.find(name);
    if (source == sources_.end()) {
        throw InputError("none of the weight files has the tensor {}", printable(name));
    }
    source->second.first->read(source->second.second, values);
}

void writeMeanOf(const std::vector<std::unique_ptr<WeightStore>>& stores, const fs::path& file) {
    std::vector<float> values;
    std::vector<double> sums;
    std::vector<TensorToWrite> tensors;
    for (const auto& tensor : stores.front()->shapes()) {
        tensors.push_back({tensor.first, tensor.second, [&] {
                               values.resize(elementCount(tensor.second));
                               sums.assign(values.size(), 0);
                               for (const auto& store : stores) {
                                   store->read(tensor.first, values);
                                   std::ranges::transform(sums, values, sums.begin(), std::plus());
                               }
                               std::ranges::transform(sums, values.begin(), [&](double sum) {
                                   return static_cast<float>(sum / static_cast<double>(stores.size()));
                               });
                               return std::span<const float>(values);
                           }});
    }
    writeSafetensors(file, tensors);
}

}  // namespace wavtune
