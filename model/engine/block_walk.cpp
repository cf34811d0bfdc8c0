#include "model/engine/block_walk.h"

#include <ATen/ATen.h>
#include <fmt/core.h>

#include "core/base/activity.h"

namespace wavtune {
namespace {

Boundary cut(const Boundary& boundary, bool collectGradient) {
    Boundary leaves;
    for (const at::Tensor& tensor : boundary) {
        leaves.push_back(tensor.defined() ? tensor.detach().requires_grad_(collectGradient) : tensor);
    }
    return leaves;
}

}  // namespace

/// What the backward walk needs of a block's forward pass.
struct BlockWalk::Visit {
    Boundary input;   ///< leaves, which collect the gradient for the block before
    Boundary output;  ///< with its graph; empty if the block is to be recomputed
};

template <class Work>
void BlockWalk::visit(const Block& block, const MicroBatch& microBatch, const char* direction, Work work) {
    beginActivity(fmt::format("going {} through {}, with {}", direction, block.layout().title,
                              microBatch.empty() ? "no clips" : microBatch.description));
    if (!microBatch.empty()) {
        const std::string part = profile_ != nullptr ? Profile::partOf(block.layout().kind, direction) : "";
        Profile::time(profile_, part, [&] { compute(work); });
    }
}

Boundary BlockWalk::run(const Block& block, const Boundary& input, const MicroBatch& microBatch,
                        bool keepGraph) {
    const c10::AutoGradMode mode(keepGraph);
    Boundary output = block.forward(input, microBatch);
    if (block.computeDtype() == at::kHalf) {
        probes_.push_back({{block.index(), microBatch.description}, output.front().detach().sum()});
    }
    return output;
}

/// From the gradients of a block's output to those of its input. An undefined one stands for zero.
Boundary BlockWalk::propagate(const Block& block, Visit visit, const Boundary& outputGradients,
                              const MicroBatch& microBatch, bool overwrites) {
    if (visit.output.empty()) {
        visit.output = block.forward(visit.input, microBatch);
    }
    Boundary roots;
    Boundary seeds;
    for (size_t i = 0; i < outputGradients.size(); ++i) {
        if (outputGradients[i].defined() && visit.output[i].requires_grad()) {
            roots.push_back(visit.output[i]);
            seeds.push_back(outputGradients[i]);
        }
    }
    block.backward(roots, seeds, overwrites);
    Boundary inputGradients;
    for (const at::Tensor& leaf : visit.input) {
        inputGradients.push_back(leaf.defined() ? leaf.grad() : leaf);
    }
    return inputGradients;
}

Boundary BlockWalk::walkCachedBlocks(BlockList route, const MicroBatch& microBatch, const Caching& caching) {
    state_.weights.beginRoute(std::move(route));
    const MicroBatch& uncached = microBatch.uncached();
    Boundary boundary = {uncached.input};
    for (const Block* block : std::span(blocks_).first(caching.blocks)) {
        state_.weights.advance();
        visit(*block, uncached, "forward",
              [&] { boundary = run(*block, boundary, uncached, /*keepGraph=*/false); });
    }
    if (caching.blocks > 0 && !microBatch.empty()) {
        compute([&] {
            boundary = {microBatch.withCached(boundary.front())};
            boundary.resize(kCarriedCount);
            caching.onOutput(boundary.front());
        });
    }
    return boundary;
}

Boundary BlockWalk::forward(const MicroBatch& microBatch, const Caching& caching) {
    Boundary boundary = walkCachedBlocks(blocks_, microBatch, caching);
    for (const Block* block : std::span(blocks_).subspan(caching.blocks)) {
        state_.weights.advance();
        visit(*block, microBatch, "forward",
              [&] { boundary = run(*block, boundary, microBatch, /*keepGraph=*/false); });
    }
    state_.weights.endRoute();
    return microBatch.empty() || isOutOfMemory_ ? Boundary() : boundary;
}

Boundary BlockWalk::forwardAndBack(const MicroBatch& microBatch, size_t firstKept, double lossScale,
                                   bool isLastMicroBatch, const Caching& caching) {
    // A GPU's backward passes would otherwise each be handed to another thread, and waited for.
    c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
    // The frozen blocks at the front need no backward pass. The head is in the route only once.
    const auto firstTrained =
        isHeadOnly_ ? blocks_.end() - 1 : std::ranges::find_if(blocks_, &Block::trainable);
    const BlockList wayBack(blocks_.rbegin(), std::reverse_iterator(firstTrained));
    BlockList route = blocks_;
    route.insert(route.end(), wayBack.begin() + 1, wayBack.end());

    std::vector<Visit> visits;
    Boundary boundary = walkCachedBlocks(std::move(route), microBatch, caching);
    for (const Block* block : std::span(blocks_).subspan(caching.blocks)) {
        state_.weights.advance();
        visit(*block, microBatch, "forward", [&] {
            const bool isOnWayBack = block->index() >= wayBack.back()->index();
            const bool keepGraph = isOnWayBack && (block->index() >= firstKept || block == blocks_.back());
            Boundary input = cut(boundary, /*collectGradient=*/!visits.empty());
            boundary = run(*block, input, microBatch, keepGraph);
            if (isOnWayBack) {
                visits.push_back({std::move(input), keepGraph ? boundary : Boundary()});
            }
        });
    }

    Boundary gradients;
    for (const Block* block : wayBack) {
        if (isOutOfMemory_) {
            visits.clear();
        }
        if (block != blocks_.back()) {
            state_.weights.advance();
        }
        const bool overwrites = state_.gradients.open(*block, /*hasClips=*/!microBatch.empty());
        visit(*block, microBatch, "backward", [&] {
            if (block == blocks_.back()) {
                boundary = cut(boundary, /*collectGradient=*/false);
                gradients = {at::full_like(boundary[kClipLosses], lossScale)};
            }
            gradients = propagate(*block, std::move(visits.back()), gradients, microBatch, overwrites);
            visits.pop_back();
        });
        state_.gradients.close(*block, isLastMicroBatch);
    }
    state_.weights.endRoute();
    return microBatch.empty() || isOutOfMemory_ ? Boundary() : boundary;
}

at::Tensor BlockWalk::overflowProbe() const {
    std::vector<at::Tensor> sums = {at::zeros({}, state_.sharding.backend.device())};
    std::ranges::transform(probes_, std::back_inserter(sums), &Probe::sum);
    return at::stack(sums).sum(at::kDouble);
}

std::optional<BlockWalk::Overflow> BlockWalk::firstOverflow() const {
    // Within a micro-batch, the blocks after the one that overflowed only hand it on.
    const auto first = std::ranges::find_if(
        probes_, [](const Probe& probe) { return !std::isfinite(probe.sum.item<float>()); });
    return first != probes_.end() ? std::optional(first->place) : std::nullopt;
}

}  // namespace wavtune
