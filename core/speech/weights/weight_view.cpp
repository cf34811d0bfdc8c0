#include "core/speech/weights/weight_view.h"

#include "core/base/error.h"
#include "core/base/format.h"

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

}  // namespace wavtune
