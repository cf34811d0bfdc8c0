#pragma once

#include "core/config/settings.h"
#include "core/speech/network/graph.h"
#include "model/inference/buffer.h"

namespace wavtune::inference {

/// Shares the heads among the threads. `gates` is the attention's second input, or null.
Matrix attend(const speech::graph::Attention& attention, const Matrix& qkv, const Matrix* gates,
              config::Precision precision);

}  // namespace wavtune::inference
