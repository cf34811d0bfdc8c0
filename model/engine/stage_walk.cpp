#include "model/engine/stage_walk.h"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/autograd.h>

namespace wavtune {
namespace {

/// What the backward walk needs of a stage's forward pass.
struct Visit {
    const Stage* stage;
    Boundary input;   ///< leaves, which collect the gradient for the stage before
    Boundary output;  ///< with its graph; empty if the stage is to be recomputed
};

Boundary cut(const Boundary& boundary, bool collectGradient) {
    Boundary leaves;
    for (const at::Tensor& tensor : boundary) {
        leaves.push_back(tensor.detach().requires_grad_(collectGradient));
    }
    return leaves;
}

Boundary runStage(const Stage& stage, const Boundary& input, const Pass& pass, bool keepGraph) {
    const c10::AutoGradMode mode(keepGraph);
    return stage.forward(input, pass);
}

/// From the gradients of a stage's output to those of its input. An undefined one stands for zero.
Boundary propagate(Visit visit, const Boundary& outputGradients, const Pass& pass) {
    if (visit.output.empty()) {
        visit.output = runStage(*visit.stage, visit.input, pass, /*keepGraph=*/true);
    }
    Boundary roots;
    Boundary seeds;
    for (size_t i = 0; i < outputGradients.size(); ++i) {
        if (outputGradients[i].defined()) {
            roots.push_back(visit.output[i]);
            seeds.push_back(outputGradients[i]);
        }
    }
    torch::autograd::backward(roots, seeds);
    Boundary inputGradients;
    for (const at::Tensor& leaf : visit.input) {
        inputGradients.push_back(leaf.grad());
    }
    return inputGradients;
}

}  // namespace

Boundary walkForward(const StageList& stages, const Pass& pass) {
    Boundary boundary = {pass.audio};
    for (const Stage* stage : stages) {
        boundary = runStage(*stage, boundary, pass, /*keepGraph=*/false);
    }
    return boundary;
}

Boundary walkForwardAndBack(const StageList& stages, const Pass& pass, bool recompute,
                            const std::function<void(const Stage&)>& afterBackward) {
    // The frozen stages at the front need no backward pass.
    const auto firstTrained = std::ranges::find_if(stages, &Stage::trainable);
    std::vector<Visit> visits;
    Boundary boundary;
    Boundary gradients;
    if (!pass.empty()) {
        boundary = walkForward({stages.begin(), firstTrained}, pass);
        for (auto stage = firstTrained; stage != stages.end(); ++stage) {
            const bool keepGraph = !recompute || *stage == stages.back();
            Boundary input = cut(boundary, /*collectGradient=*/stage != firstTrained);
            boundary = runStage(**stage, input, pass, keepGraph);
            visits.push_back({*stage, std::move(input), keepGraph ? boundary : Boundary()});
        }
        boundary = cut(boundary, /*collectGradient=*/false);
        gradients = {at::ones_like(boundary[kClipLosses])};
    }
    for (auto stage = stages.rbegin(); stage.base() != firstTrained; ++stage) {
        if (!pass.empty()) {
            gradients = propagate(std::move(visits.back()), gradients, pass);
            visits.pop_back();
        }
        if ((*stage)->trainable()) {
            afterBackward(**stage);
        }
    }
    return boundary;
}

}  // namespace wavtune
