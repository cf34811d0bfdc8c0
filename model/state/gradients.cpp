#include "model/state/gradients.h"

#include <numeric>

#include <ATen/ATen.h>

namespace wavtune {

Gradients::Gradients(const Sharding& sharding, at::ScalarType wireType)
    : sharding_(sharding), isStale_(sharding.stages.size(), true) {
    const c10::Device device = sharding.backend.device();
    std::vector<int64_t> sizes = sharding.sliceSizes(/*trainedOnly=*/true);
    const int64_t largest = std::ranges::max(sizes) * sharding.parts();
    if (isSharded()) {
        slices_ = allocateSlices(sizes, sharding.optimizer, sharding.backend);
        buffers_ = {at::empty({largest}, device), at::empty({largest}, device)};
    } else {
        std::vector<at::Tensor> own(sizes.size());
        for (const Stage* stage : sharding.stages) {
            buffers_.push_back(at::zeros({sizes[stage->index()] * sharding.parts()}, device));
            if (stage->trainable()) {
                lend(stage->gradients(), buffers_.back());
                own[stage->index()] = sharding.ownPartOf(buffers_.back(), *stage);
            }
        }
        slices_ = viewSlices(std::move(own));
    }
    if (wireType != at::kFloat) {
        wires_ = at::empty({2, largest}, at::device(device).dtype(wireType)).unbind();
    }
    for (int64_t& size : sizes) {
        size /= kBufferBlock;
    }
    blockNorms_ = at::zeros({std::reduce(sizes.begin(), sizes.end())}, device);
    blockNormsByStage_ = blockNorms_.split_with_sizes(sizes);
}

at::Tensor Gradients::bufferOf(const Stage& stage) const {
    return buffers_[isSharded() ? lane_ : stage.index()].narrow(0, 0, sharding_.wholeSize(stage));
}

bool Gradients::open(const Stage& stage, bool hasClips) {
    if (!stage.trainable()) {
        return false;
    }
    if (reductions_.size() == 2) {
        settleOldest();
    }
    if (isSharded()) {
        lend(stage.gradients(), bufferOf(stage));
        slices_->prefetch(stage.index());
    } else if (!isStale_[stage.index()]) {
        return false;
    }
    isStale_[stage.index()] = false;
    bufferOf(stage).slice(0, hasClips ? stage.matrixSize() : 0).zero_();
    return hasClips;
}

void Gradients::close(const Stage& stage, bool isLastPass) {
    if (!stage.trainable()) {
        return;
    }
    if (isSharded()) {
        lend(stage.gradients(), {});
    } else if (!isLastPass) {
        return;
    }
    const at::Tensor buffer = bufferOf(stage);
    const at::Tensor wire =
        wires_.empty() ? buffer : wires_[lane_].narrow(0, 0, buffer.numel()).copy_(buffer);
    Collectives& group = sharding_.collectives;
    reductions_.push_back({&stage, wire,
                           sharding_.parts() > 1 ? group.startScatteredSum(wire) : group.startSum(wire),
                           lane_, isLastPass});
    lane_ = 1 - lane_;
}

void Gradients::settleOldest() {
    const Reduction reduction = std::move(reductions_.front());
    reductions_.pop_front();
    sharding_.collectives.finish(reduction.pending);
    const size_t stage = reduction.stage->index();
    const at::Tensor slice = slices_->take(stage);
    at::Tensor sum = sharding_.ownPartOf(reduction.wire, *reduction.stage);
    if (!wires_.empty()) {
        // The fp32 buffer is free by now. A CPU would allocate a temporary to add across types.
        sum = (isSharded() ? buffers_[reduction.lane].narrow(0, 0, slice.numel()) : slice).copy_(sum);
    }
    if (isSharded()) {
        slice.add_(sum);
    }
    // Unsharded, every rank has all the sums, and the first speaks for them.
    if (reduction.isLastPass && (sharding_.zeroStage > 0 || sharding_.collectives.rank() == 0)) {
        at::linalg_vector_norm_out(blockNormsByStage_[stage], slice.view({-1, kBufferBlock}), 2, 1);
    }
    slices_->putBack(stage);
}

at::Tensor Gradients::finish() {
    while (!reductions_.empty()) {
        settleOldest();
    }
    return blockNorms_;
}

void Gradients::clear(const StageList& stages) {
    blockNorms_.zero_();
    for (const Stage* stage : stages) {
        if (stage->trainable() && isSharded()) {
            slices_->clear(stage->index());
        }
        isStale_[stage->index()] = true;
    }
}

}  // namespace wavtune
