#include "model/state/weights.h"

#include <ATen/ATen.h>

namespace wavtune {
namespace {

void bindWeights(const Block& block, const at::Tensor& whole, const at::Tensor& half) {
    bindStorage(block.weights(), whole);
    if (block.halfWeights().defined()) {
        bindStorage(block.halfWeights(), half);
    }
}

}  // namespace

Weights::Weights(const Sharding& sharding) : sharding_(sharding) {
    // Large enough for each of `blocks`.
    const auto allocateFor = [&sharding](const BlockList& blocks) {
        int64_t size = 0;
        int64_t halfSize = 0;
        at::TensorOptions halfOptions;
        for (const Block* block : blocks) {
            size = std::max(size, sharding.wholeSize(*block));
            if (block->halfWeights().defined()) {
                halfSize = std::max(halfSize, sharding.wholeSize(*block));
                halfOptions = block->halfWeights().options();
            }
        }
        return Buffers{at::empty({size}, sharding.backend.device()),
                       halfSize > 0 ? at::empty({halfSize}, halfOptions) : at::Tensor()};
    };
    if (isSharded()) {
        slices_ =
            allocateSlices(sharding.sliceSizes(/*trainedOnly=*/false), sharding.weights, sharding.backend);
        buffers_ = {allocateFor(sharding.blocks), allocateFor(sharding.blocks)};
        return;
    }
    std::vector<at::Tensor> own;
    for (const Block* block : sharding.blocks) {
        const Buffers& buffers = buffers_.emplace_back(allocateFor({block}));
        bindWeights(*block, buffers.whole, buffers.half);
        own.push_back(sharding.ownPartOf(buffers.whole, *block));
    }
    slices_ = viewSlices(std::move(own));
}

at::Tensor Weights::ownHalfCopy(const Block& block) const {
    return !isSharded() && block.halfWeights().defined()
               ? sharding_.ownPartOf(buffers_[block.index()].half, block)
               : at::Tensor();
}

void Weights::beginRoute(BlockList route) {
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
    finishAllGather(buffers);
    if (!isSharded()) {
        return;
    }
    if (place > 0) {
        bindWeights(*route_[place - 1], {}, {});
    }
    bindWeights(*route_[place], buffers.whole, buffers.half);
    if (next_ < route_.size()) {
        prepare(next_);
    }
}

void Weights::endRoute() {
    if (isSharded()) {
        bindWeights(*route_.back(), {}, {});
    }
}

// Three blocks are under way at once: one computes, one is gathered, and one's slice leaves its offload.
void Weights::prepare(size_t place) {
    const Block& block = *route_[place];
    const at::Tensor own = slices_->take(block.index());
    if (place + 1 < route_.size()) {
        slices_->prefetch(route_[place + 1]->index());
    }
    startAllGather(block, own, buffersAt(place), /*isHalfCopyFresh=*/false);
}

void Weights::startAllGather(const Block& block, const at::Tensor& own, Buffers& buffers,
                             bool isHalfCopyFresh) {
    Collectives& group = sharding_.collectives;
    const auto gather = [&](const at::Tensor& buffer, const at::Tensor& part) {
        if (isSharded() || sharding_.parts() > 1) {
            buffers.gather = group.startAllGather(buffer.narrow(0, 0, sharding_.wholeSize(block)), part);
        }
    };
    if (!block.halfWeights().defined()) {
        gather(buffers.whole, own);
        return;
    }
    const at::Tensor ownHalf = sharding_.ownPartOf(buffers.half, block);
    if (!isHalfCopyFresh) {
        ownHalf.copy_(own);
    }
    // The biases and norms come last, so all or most are in the last rank's slice.
    const auto tailIn = [&block](const at::Tensor& slice, int64_t sliceStart) {
        return slice.slice(0, std::max<int64_t>(0, block.matrixSize() - sliceStart));
    };
    if (const int64_t start = sharding_.ownStart(block); isSharded()) {
        tailIn(sharding_.ownPartOf(buffers.whole, block), start).copy_(tailIn(own, start));
    }
    gather(buffers.half, ownHalf);
    const int64_t size = sharding_.sliceSize(block);
    for (int64_t root = block.matrixSize() / size; sharding_.parts() > 1 && root < sharding_.parts();
         ++root) {
        const at::Tensor tail = tailIn(buffers.whole.narrow(0, root * size, size), root * size);
        std::ranges::move(group.startBroadcast(tail, static_cast<int>(root)),
                          std::back_inserter(buffers.gather));
    }
}

void Weights::finishAllGather(Buffers& buffers) {
    if (!buffers.gather.empty()) {
        sharding_.collectives.finish(std::exchange(buffers.gather, {}));
    }
}

void Weights::publish(const Block& block, bool isHalfCopyFresh) {
    block.forgetDerivedWeights();
    if (!isSharded()) {
        startAllGather(block, slices_->take(block.index()), buffers_[block.index()], isHalfCopyFresh);
    }
    slices_->putBack(block.index());
}

void Weights::gatherAgain(const Block& block) {
    if (!isSharded()) {
        finishAllGather(buffers_[block.index()]);
        publish(block, /*isHalfCopyFresh=*/false);
    }
}

void Weights::finishPublishing() {
    for (Buffers& buffers : buffers_) {
        finishAllGather(buffers);
    }
}

}  // namespace wavtune
