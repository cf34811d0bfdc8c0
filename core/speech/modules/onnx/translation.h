#pragma once

#include "core/speech/modules/onnx/onnx_graph.h"
#include "core/speech/network/graph.h"

namespace wavtune::speech {

/// Adds ONNX's operators for one node, and returns its output. Every value is [batch, frames, width].
/// `inputWidth` is that of the first of `inputs`.
std::string translateNode(const graph::Node& node, const std::vector<std::string>& inputs, int64_t inputWidth,
                          bool isInt8, OnnxGraph& onnx);

}  // namespace wavtune::speech
