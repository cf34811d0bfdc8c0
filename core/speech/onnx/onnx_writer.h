#pragma once

#include "core/speech/network/graph.h"

namespace wavtune::speech {

// HF's names for a graph's input and output.
inline constexpr const char* kOnnxSamples = "input_values";     ///< [batch, samples]
inline constexpr const char* kOnnxFeatures = "input_features";  ///< [batch, frames, width]
inline constexpr const char* kOnnxLogits = "logits";  ///< [batch, frames, classes], or [batch, classes]

struct OnnxFile {
    std::string path;
    bool isInt8 = false;
    /// If it is set, the graph normalises the samples itself.
    std::optional<double> varianceEpsilon;
    /// Protobuf ends at 2 GiB. Past this, the weights go into a file of the same name plus `.data`.
    int64_t mostInlineBytes = 2'000'000'000;
};

/// libwavtune_onnx.so, which links nothing of wavtune's.
class OnnxWriter {
public:
    virtual ~OnnxWriter() = default;

    /// A fault is a std::exception.
    virtual void write(const graph::Graph& graph, const OnnxFile& file) = 0;
};

}  // namespace wavtune::speech

extern "C" wavtune::speech::OnnxWriter* wavtuneOnnxWriter();
