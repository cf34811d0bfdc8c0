#include "model/engine/stage_walk.h"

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

/// What the backward walk needs of a stage's forward pass.
struct StageWalk::Visit {
    Boundary input;   ///< leaves, which collect the gradient for the stage before
    Boundary output;  ///< with its graph; empty if the stage is to be recomputed
};

template <class Work>
void StageWalk::visit(const Stage& stage, const Pass& pass, const char* direction, Work work) {
    beginActivity(fmt::format("going {} through {}, with {}", direction, stage.layout().title,
                              pass.empty() ? "no clips" : pass.description));
    if (!pass.empty()) {
        const std::string part = profile_ != nullptr ? Profile::partOf(stage.layout().kind, direction) : "";
        Profile::time(profile_, part, [&] { compute(work); });
    }
}

Boundary StageWalk::run(const Stage& stage, const Boundary& input, const Pass& pass, bool keepGraph) {
    const c10::AutoGradMode mode(keepGraph);
    Boundary output = stage.forward(input, pass);
    if (stage.computeType() == at::kHalf) {
        probes_.push_back({{stage.index(), pass.description}, output.front().detach().sum()});
    }
    return output;
}

/// From the gradients of a stage's output to those of its input. An undefined one stands for zero.
Boundary StageWalk::propagate(const Stage& stage, Visit visit, const Boundary& outputGradients,
                              const Pass& pass, bool overwrites) {
    if (visit.output.empty()) {
        visit.output = stage.forward(visit.input, pass);
    }
    Boundary roots;
    Boundary seeds;
    for (size_t i = 0; i < outputGradients.size(); ++i) {
        if (outputGradients[i].defined() && visit.output[i].requires_grad()) {
            roots.push_back(visit.output[i]);
            seeds.push_back(outputGradients[i]);
        }
    }
    stage.backward(roots, seeds, overwrites);
    Boundary inputGradients;
    for (const at::Tensor& leaf : visit.input) {
        inputGradients.push_back(leaf.defined() ? leaf.grad() : leaf);
    }
    return inputGradients;
}

Boundary StageWalk::forward(const Pass& pass) {
    Boundary boundary = {pass.audio};
    state_.weights.beginRoute(stages_);
    for (const Stage* stage : stages_) {
        state_.weights.advance();
        visit(*stage, pass, "forward", [&] { boundary = run(*stage, boundary, pass, /*keepGraph=*/false); });
    }
    state_.weights.endRoute();
    return pass.empty() || isOutOfMemory_ ? Boundary() : boundary;
}

Boundary StageWalk::forwardAndBack(const Pass& pass, size_t firstKept, double lossScale, bool isLastPass,
                                   const std::function<void(const at::Tensor&)>& onFeatures) {
    // A GPU's backward passes would otherwise each be handed to another thread, and waited for.
    c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
    // The frozen stages at the front need no backward pass. At the head, the walk turns round on the spot.
    const auto firstTrained =
        isHeadOnly_ ? stages_.end() - 1 : std::ranges::find_if(stages_, &Stage::trainable);
    const StageList wayBack(stages_.rbegin(), std::reverse_iterator(firstTrained));
    StageList route = stages_;
    route.insert(route.end(), wayBack.begin() + 1, wayBack.end());
    state_.weights.beginRoute(std::move(route));

    std::vector<Visit> visits;
    Boundary boundary = {pass.audio};
    for (const Stage* stage : stages_) {
        state_.weights.advance();
        visit(*stage, pass, "forward", [&] {
            const bool isOnWayBack = stage->index() >= wayBack.back()->index();
            const bool keepGraph = isOnWayBack && (stage->index() >= firstKept || stage == stages_.back());
            Boundary input = cut(boundary, /*collectGradient=*/!visits.empty());
            boundary = run(*stage, input, pass, keepGraph);
            if (onFeatures && stage == stages_.front()) {
                onFeatures(boundary.front());
            }
            if (isOnWayBack) {
                visits.push_back({std::move(input), keepGraph ? boundary : Boundary()});
            }
        });
    }

    Boundary gradients;
    for (const Stage* stage : wayBack) {
        if (isOutOfMemory_) {
            visits.clear();
        }
        if (stage != stages_.back()) {
            state_.weights.advance();
        }
        const bool overwrites = state_.gradients.open(*stage, /*hasClips=*/!pass.empty());
        visit(*stage, pass, "backward", [&] {
            if (stage == stages_.back()) {
                boundary = cut(boundary, /*collectGradient=*/false);
                gradients = {at::full_like(boundary[kClipLosses], lossScale)};
            }
            gradients = propagate(*stage, std::move(visits.back()), gradients, pass, overwrites);
            visits.pop_back();
        });
        state_.gradients.close(*stage, isLastPass);
    }
    state_.weights.endRoute();
    return pass.empty() || isOutOfMemory_ ? Boundary() : boundary;
}

at::Tensor StageWalk::overflowSign() const {
    std::vector<at::Tensor> sums = {at::zeros({}, state_.sharding.backend.device())};
    std::ranges::transform(probes_, std::back_inserter(sums), &Probe::sum);
    return at::stack(sums).sum(at::kDouble);
}

std::optional<StageWalk::Overflow> StageWalk::firstOverflow() const {
    // Within a pass, the stages after the one that overflowed only hand it on.
    const auto first = std::ranges::find_if(
        probes_, [](const Probe& probe) { return !std::isfinite(probe.sum.item<float>()); });
    return first != probes_.end() ? std::optional(first->place) : std::nullopt;
}

}  // namespace wavtune
