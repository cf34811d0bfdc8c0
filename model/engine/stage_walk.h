#pragma once

#include <functional>

#include "model/network/network.h"

namespace wavtune {

/// The last boundary for `pass`, with no gradients kept.
Boundary walkForward(const StageList& stages, const Pass& pass);

/// Walks forward, cutting the autograd graph at each boundary, then backward, adding the gradient of the
/// clips' summed loss to each stage's buffer. Returns the last boundary, which is empty if the pass is.
///
/// With `recompute`, only each stage's input is kept, and the stage runs again just before its backward pass.
/// `afterBackward` is called for each trainable stage, last to first, as soon as its gradients are complete.
/// That holds for an empty pass too, so a rank without clips still joins every collective.
Boundary walkForwardAndBack(const StageList& stages, const Pass& pass, bool recompute,
                            const std::function<void(const Stage&)>& afterBackward);

}  // namespace wavtune
