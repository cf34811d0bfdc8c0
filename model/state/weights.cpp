#include "model/state/weights.h"

#include <ATen/ATen.h>

namespace wavtune {

Weights::Weights(const Sharding& sharding) : sharding_(sharding) {
    const c10::Device device = sharding.backend.device();
    if (isSharded()) {
        const std::vector<int64_t> sizes = sharding.sliceSizes(/*trainedOnly=*/false);
        slices_ = allocateSlices(sizes, sharding.weights, sharding.backend);
        const int64_t largest = std::ranges::max(sizes) * sharding.parts();
        buffers_ = {at::empty({largest}, device), at::empty({largest}, device)};
        return;
    }
    std::vector<at::Tensor> own;
    for (const Stage* stage : sharding.stages) {
        buffers_.push_back(at::zeros({sharding.wholeSize(*stage)}, device));
        lend(stage->weights(), buffers_.back());
        own.push_back(sharding.ownPartOf(buffers_.back(), *stage));
    }
    slices_ = viewSlices(std::move(own));
}

void Weights::beginRoute(StageList route) {
    if (isSharded()) {
        route_ = std::move(route);
        next_ = 0;
        slices_->prefetch(route_.front()->index());
        startGather(0);
    }
}

void Weights::advance() {
    if (!isSharded()) {
        return;
    }
    if (next_ > 0) {
        lend(route_[next_ - 1]->weights(), {});
    }
    finishPublishing();
    lend(route_[next_]->weights(), buffers_[next_ % 2]);
    if (++next_ < route_.size()) {
        startGather(next_);
    }
}

void Weights::endRoute() {
    if (isSharded()) {
        lend(route_.back()->weights(), {});
    }
}

// Three stages are under way at once: one computes, one is gathered, and one's slice leaves its offload.
void Weights::startGather(size_t place) {
    const Stage& stage = *route_[place];
    const at::Tensor own = slices_->take(stage.index());
    if (place + 1 < route_.size()) {
        slices_->prefetch(route_[place + 1]->index());
    }
    pending_.push_back(
        sharding_.collectives.startGather(buffers_[place % 2].narrow(0, 0, sharding_.wholeSize(stage)), own));
}

void Weights::publish(const Stage& stage) {
    if (!isSharded() && sharding_.parts() > 1) {
        pending_.push_back(
            sharding_.collectives.startGather(buffers_[stage.index()], slices_->take(stage.index())));
    }
    slices_->putBack(stage.index());
}

void Weights::finishPublishing() {
    for (const Collectives::Pending& gather : std::exchange(pending_, {})) {
        sharding_.collectives.finish(gather);
    }
}

}  // namespace wavtune
