#include "model/state/weights.h"

#include <ATen/ATen.h>

namespace wavtune {
namespace {

void lendWeights(const Stage& stage, const at::Tensor& whole, const at::Tensor& half) {
    lend(stage.weights(), whole);
    if (stage.halfWeights().defined()) {
        lend(stage.halfWeights(), half);
    }
}

}  // namespace

Weights::Weights(const Sharding& sharding) : sharding_(sharding) {
    // Large enough for each of `stages`.
    const auto allocateFor = [&sharding](const StageList& stages) {
        int64_t size = 0;
        int64_t halfSize = 0;
        at::TensorOptions halfOptions;
        for (const Stage* stage : stages) {
            size = std::max(size, sharding.wholeSize(*stage));
            if (stage->halfWeights().defined()) {
                halfSize = std::max(halfSize, sharding.wholeSize(*stage));
                halfOptions = stage->halfWeights().options();
            }
        }
        return Buffers{at::empty({size}, sharding.backend.device()),
                       halfSize > 0 ? at::empty({halfSize}, halfOptions) : at::Tensor()};
    };
    if (isSharded()) {
        slices_ =
            allocateSlices(sharding.sliceSizes(/*trainedOnly=*/false), sharding.weights, sharding.backend);
        buffers_ = {allocateFor(sharding.stages), allocateFor(sharding.stages)};
        return;
    }
    std::vector<at::Tensor> own;
    for (const Stage* stage : sharding.stages) {
        const Buffers& buffers = buffers_.emplace_back(allocateFor({stage}));
        lendWeights(*stage, buffers.whole, buffers.half);
        own.push_back(sharding.ownPartOf(buffers.whole, *stage));
    }
    slices_ = viewSlices(std::move(own));
}

at::Tensor Weights::ownHalfCopy(const Stage& stage) const {
    return !isSharded() && stage.halfWeights().defined()
               ? sharding_.ownPartOf(buffers_[stage.index()].half, stage)
               : at::Tensor();
}

void Weights::beginRoute(StageList route) {
    route_ = std::move(route);
    next_ = 0;
    if (isSharded()) {
        slices_->prefetch(route_.front()->index());
        prepare(0);
    }
}

void Weights::advance() {
    const size_t place = next_++;
    Buffers& buffers = buffersAt(place);
    finishGather(buffers);
    if (!isSharded()) {
        return;
    }
    if (place > 0) {
        lendWeights(*route_[place - 1], {}, {});
    }
    lendWeights(*route_[place], buffers.whole, buffers.half);
    if (next_ < route_.size()) {
        prepare(next_);
    }
}

void Weights::endRoute() {
    if (isSharded()) {
        lendWeights(*route_.back(), {}, {});
    }
}

// Three stages are under way at once: one computes, one is gathered, and one's slice leaves its offload.
void Weights::prepare(size_t place) {
    const Stage& stage = *route_[place];
    const at::Tensor own = slices_->take(stage.index());
    if (place + 1 < route_.size()) {
        slices_->prefetch(route_[place + 1]->index());
    }
    startGather(stage, own, buffersAt(place), /*isHalfCopyFresh=*/false);
}

void Weights::startGather(const Stage& stage, const at::Tensor& own, Buffers& buffers, bool isHalfCopyFresh) {
    Collectives& group = sharding_.collectives;
    const auto gather = [&](const at::Tensor& buffer, const at::Tensor& part) {
        if (isSharded() || sharding_.parts() > 1) {
            buffers.gather = group.startGather(buffer.narrow(0, 0, sharding_.wholeSize(stage)), part);
        }
    };
    if (!stage.halfWeights().defined()) {
        gather(buffers.whole, own);
        return;
    }
    const at::Tensor ownHalf = sharding_.ownPartOf(buffers.half, stage);
    if (!isHalfCopyFresh) {
        ownHalf.copy_(own);
    }
    // The biases and norms come last, so all or most are in the last rank's slice.
    const auto tailIn = [&stage](const at::Tensor& slice, int64_t sliceStart) {
        return slice.slice(0, std::max<int64_t>(0, stage.matrixSize() - sliceStart));
    };
    if (const int64_t start = sharding_.ownStart(stage); isSharded()) {
        tailIn(sharding_.ownPartOf(buffers.whole, stage), start).copy_(tailIn(own, start));
    }
    gather(buffers.half, ownHalf);
    const int64_t size = sharding_.sliceSize(stage);
    for (int64_t root = stage.matrixSize() / size; sharding_.parts() > 1 && root < sharding_.parts();
         ++root) {
        const at::Tensor tail = tailIn(buffers.whole.narrow(0, root * size, size), root * size);
        std::ranges::move(group.startBroadcast(tail, static_cast<int>(root)),
                          std::back_inserter(buffers.gather));
    }
}

void Weights::finishGather(Buffers& buffers) {
    if (!buffers.gather.empty()) {
        sharding_.collectives.finish(std::exchange(buffers.gather, {}));
    }
}

void Weights::publish(const Stage& stage, bool isHalfCopyFresh) {
    stage.forgetDerivedWeights();
    if (!isSharded()) {
        startGather(stage, slices_->take(stage.index()), buffers_[stage.index()], isHalfCopyFresh);
    }
    slices_->putBack(stage.index());
}

void Weights::gatherAgain(const Stage& stage) {
    if (!isSharded()) {
        finishGather(buffers_[stage.index()]);
        publish(stage, /*isHalfCopyFresh=*/false);
    }
}

void Weights::finishPublishing() {
    for (Buffers& buffers : buffers_) {
        finishGather(buffers);
    }
}

}  // namespace wavtune
