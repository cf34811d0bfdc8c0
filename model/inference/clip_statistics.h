#pragma once

#include "core/speech/network/graph.h"
#include "model/inference/buffer.h"

namespace wavtune::inference {

/// Of each channel, over a clip.
struct ClipStatistics {
    explicit ClipStatistics(const Matrix& values);
    /// Those of a conv's output, without computing it: the conv is linear, so they follow from the
    /// covariance of its windows. It must have neither padding nor groups.
    ClipStatistics(const speech::graph::Conv& conv, const Matrix& input);

    /// The factors and the addends that do what `norm` does to this clip.
    speech::graph::Norm fold(speech::graph::Norm norm) const;

    std::vector<double> means;
    std::vector<double> variances;
};

}  // namespace wavtune::inference
