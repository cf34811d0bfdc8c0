#include "model/state/gradients.h"

#include <numeric>

#include <ATen/ATen.h>

namespace wavtune {

Gradients::Gradients(const Sharding& sharding, at::ScalarType commDtype)
    : sharding_(sharding), isStale_(sharding.blocks.size(), true) {
    const c10::Device device = sharding.backend.device();
    std::vector<int64_t> sizes = sharding.sliceSizes(/*trainedOnly=*/true);
    const int64_t largest = std::ranges::max(sizes) * sharding.parts();
    if (isSharded()) {
        slices_ = allocateSlices(sizes, sharding.optimizer, sharding.backend);
        buffers_ = {at::empty({largest}, device), at::empty({largest}, device)};
    } else {
        std::vector<at::Tensor> own(sizes.size());
        for (const Block* block : sharding.blocks) {
            buffers_.push_back(at::zeros({sizes[block->index()] * sharding.parts()}, device));
            if (block->trainable()) {
                bindStorage(block->gradients(), buffers_.back());
                own[block->index()] = sharding.ownPartOf(buffers_.back(), *block);
            }
        }
        slices_ = viewSlices(std::move(own));
    }
    if (commDtype != at::kFloat) {
        commBuffers_ = at::empty({2, largest}, at::device(device).dtype(commDtype)).unbind();
    }
    for (int64_t& size : sizes) {
        size /= speech::kBufferBlock;
    }
    chunkNorms_ = at::zeros({std::reduce(sizes.begin(), sizes.end())}, device);
    chunkNormsByBlock_ = chunkNorms_.split_with_sizes(sizes);
}

at::Tensor Gradients::bufferOf(const Block& block) const {
    return buffers_[isSharded() ? lane_ : block.index()].narrow(0, 0, sharding_.wholeSize(block));
}

bool Gradients::open(const Block& block, bool hasClips) {
    if (!block.trainable()) {
        return false;
    }
    if (reductions_.size() == 2) {
        settleOldest();
    }
    if (isSharded()) {
        bindStorage(block.gradients(), bufferOf(block));
        slices_->prefetch(block.index());
    } else if (!isStale_[block.index()]) {
        return false;
    }
    isStale_[block.index()] = false;
    bufferOf(block).slice(0, hasClips ? block.matrixSize() : 0).zero_();
    return hasClips;
}

void Gradients::close(const Block& block, bool isLastMicroBatch) {
    if (!block.trainable()) {
        return;
    }
    if (isSharded()) {
        bindStorage(block.gradients(), {});
    } else if (!isLastMicroBatch) {
        return;
    }
    const at::Tensor buffer = bufferOf(block);
    const at::Tensor commBuffer =
        commBuffers_.empty() ? buffer : commBuffers_[lane_].narrow(0, 0, buffer.numel()).copy_(buffer);
    Collectives& group = sharding_.collectives;
    reductions_.push_back(
        {&block, commBuffer,
         sharding_.parts() > 1 ? group.startReduceScatter(commBuffer) : group.startAllReduce(commBuffer),
         lane_, isLastMicroBatch});
    lane_ = 1 - lane_;
}

void Gradients::settleOldest() {
    const Reduction reduction = std::move(reductions_.front());
    reductions_.pop_front();
    sharding_.collectives.finish(reduction.pending);
    const size_t block = reduction.block->index();
    const at::Tensor slice = slices_->take(block);
    at::Tensor sum = sharding_.ownPartOf(reduction.commBuffer, *reduction.block);
    if (!commBuffers_.empty()) {
        // The fp32 buffer is free by now. A CPU would allocate a temporary to add across types.
        sum = (isSharded() ? buffers_[reduction.lane].narrow(0, 0, slice.numel()) : slice).copy_(sum);
    }
    if (isSharded()) {
        slice.add_(sum);
    }
    // Unsharded, every rank has all the sums, so only rank 0 counts them.
    if (reduction.isLastMicroBatch && (sharding_.zeroStage > 0 || sharding_.collectives.rank() == 0)) {
        at::linalg_vector_norm_out(chunkNormsByBlock_[block], slice.view({-1, speech::kBufferBlock}), 2, 1);
    }
    slices_->putBack(block);
}

at::Tensor Gradients::finish() {
    while (!reductions_.empty()) {
        settleOldest();
    }
    return chunkNorms_;
}

void Gradients::clear(const BlockList& blocks) {
    chunkNorms_.zero_();
    for (const Block* block : blocks) {
        if (block->trainable() && isSharded()) {
            slices_->clear(block->index());
        }
        isStale_[block->index()] = true;
    }
}

}  // namespace wavtune
