#pragma once

#include "model/kernels/linear.h"

namespace wavtune {

/// A convolution without padding, from [steps, channels] to [steps - kernel + 1, channels]. The weight is
/// [channels, channels of a group, kernel].
at::Tensor convolveGroups(const at::Tensor& input, const Affine& conv);

/// The plain kernel, which is also a GPU's.
at::Tensor convolveGroupsWithAten(const at::Tensor& input, const Affine& conv);

}  // namespace wavtune
