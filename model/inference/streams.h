#pragma once

#include "core/speech/network/graph.h"
#include "model/inference/product.h"

/// A graph's nodes as streams of frames. Each pulls what it needs from its inputs, so a frame passes all
/// the steps from one product to the next without leaving the L1 cache.
namespace wavtune::inference {

/// From `first` up to `end`.
struct FrameRange {
    int64_t first;
    int64_t end;
};

class Stream {
public:
    virtual ~Stream() = default;

    /// Frames are asked for in rising order. Each lasts until the next call.
    virtual const float* at(int64_t frame) = 0;
    /// Null unless all the frames are in memory.
    virtual const Matrix* whole() const { return nullptr; }
};

using Streams = std::vector<std::unique_ptr<Stream>>;

std::unique_ptr<Stream> streamOf(const Matrix& matrix);

/// A node that takes only the same frame of its inputs.
std::unique_ptr<Stream> streamByFrame(const speech::graph::Node& node, Streams inputs);

/// Each frame times `norm.weight`, plus `norm.bias`.
std::unique_ptr<Stream> streamScaled(const speech::graph::Norm& norm, std::unique_ptr<Stream> input);

/// A conv without groups is a product with each window as a row.
ProductShape productShapeOf(const speech::graph::Conv& conv, int64_t inputs, int64_t outputs,
                            config::Precision precision);

/// The frames that a range of a conv's output takes of its input, which has so many.
FrameRange inputRangeOf(const speech::graph::Taps& taps, FrameRange output, int64_t inputFrames);

/// The `range` of a conv's output.
std::unique_ptr<Stream> streamConv(const speech::graph::Taps& taps, const PackedWeights& weights,
                                   FrameRange range, std::unique_ptr<Stream> input, int64_t inputFrames);

/// The size of the equal tiles that cover so many rows, of which there are at least `leastTiles` if they can
/// be filled.
int64_t tileRowsFor(int64_t rows, int64_t leastTiles = 1);

}  // namespace wavtune::inference
