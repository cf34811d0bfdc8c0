#include "model/inference/streams.h"

#include <cmath>
#include <numbers>

namespace wavtune::inference {
namespace {

namespace graph = speech::graph;

/// More products of bytes could overflow their sum.
constexpr int64_t kMostInt8Terms = INT32_MAX / (255 * 127);

class StoredStream : public Stream {
public:
    explicit StoredStream(const Matrix& matrix) : matrix_(matrix) {}

    const float* at(int64_t frame) override { return matrix_.row(frame); }
    const Matrix* whole() const override { return &matrix_; }

private:
    const Matrix& matrix_;
};

/// `compute(inputs, frame, output)` fills each frame.
template <class Compute>
std::unique_ptr<Stream> streamComputed(Streams inputs, int64_t width, Compute compute) {
    struct Computed : Stream {
        Computed(Streams from, int64_t size, Compute how)
            : sources(std::move(from)), output(size), fill(std::move(how)) {}

        const float* at(int64_t frame) override {
            fill(sources, frame, output.get());
            return output.get();
        }

        Streams sources;
        Buffer<float> output;
        Compute fill;
    };
    return std::make_unique<Computed>(std::move(inputs), width, std::move(compute));
}

void activateFrame(speech::Activation kind, const float* input, float* output, int64_t width) {
    if (kind == speech::Activation::Relu) {
        std::transform(input, input + width, output, [](float x) { return std::max(x, 0.0F); });
    } else if (kind == speech::Activation::GeluTanh) {
        // (1 + tanh(y)) / 2 is the sigmoid of 2y.
        constexpr float kFactor = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
        std::transform(input, input + width, output,
                       [](float x) { return kFactor * (x + 0.044715F * x * x * x); });
        simd::gate(input, output, output, width);
    } else {
        simd::activate(kind == speech::Activation::Gelu ? simd::Nonlinearity::Gelu : simd::Nonlinearity::Silu,
                       input, output, width);
    }
}

class ConvStream : public Stream {
public:
    ConvStream(const graph::Taps& taps, const PackedWeights& weights, FrameRange range,
               std::unique_ptr<Stream> input, int64_t inputFrames)
        : taps_(taps),
          input_(std::move(input)),
          inputFrames_(inputFrames),
          end_(range.end),
          tileRows_(tileRowsFor(range.end - range.first)),
          extraRows_(weights.shape.kernel - 1),
          windowFrames_(taps.kernel / weights.shape.kernel),
          width_(weights.shape.inputs / windowFrames_),
          window_(weights.shape.inputs),
          product_(weights, tileRows_) {}

    const float* at(int64_t frame) override {
        if (frame >= tile_.end) {
            tile_ = {frame, std::min(frame + tileRows_, end_)};
            for (int64_t row = frame; row < tile_.end + extraRows_; ++row) {
                product_.setRow(row - frame, windowFrom(row * taps_.stride - taps_.before));
            }
            product_.run(tile_.end - frame);
        }
        return product_.row(frame - tile_.first);
    }

private:
    const float* windowFrom(int64_t first) {
        const int64_t end = first + windowFrames_;
        if (first >= 0 && end <= inputFrames_ && (windowFrames_ == 1 || input_->whole() != nullptr)) {
            return input_->at(first);
        }
        // A stream cannot go back, so what the last window shares with this one is kept.
        const int64_t kept = input_->whole() != nullptr ? 0 : std::max<int64_t>(0, windowEnd_ - first);
        float* next =
            std::copy_n(window_.get() + (windowFrames_ - kept) * width_, kept * width_, window_.get());
        for (int64_t frame = first + kept; frame < end; ++frame) {
            next = frame >= 0 && frame < inputFrames_ ? std::copy_n(input_->at(frame), width_, next)
                                                      : std::fill_n(next, width_, 0.0F);
        }
        windowEnd_ = end;
        return window_.get();
    }

    graph::Taps taps_;
    std::unique_ptr<Stream> input_;
    int64_t inputFrames_;
    int64_t end_;
    int64_t tileRows_;
    int64_t extraRows_;
    int64_t windowFrames_;  ///< in a row of the product
    int64_t width_;         ///< of the input
    Buffer<float> window_;
    int64_t windowEnd_ = -taps_.before;
    Product product_;
    FrameRange tile_{0, 0};
};

}  // namespace

std::unique_ptr<Stream> streamOf(const Matrix& matrix) {
    return std::make_unique<StoredStream>(matrix);
}

std::unique_ptr<Stream> streamByFrame(const graph::Node& node, Streams inputs) {
    const int64_t width = node.width;
    if (const auto* sum = std::get_if<graph::Sum>(&node.operation)) {
        return streamComputed(
            std::move(inputs), width, [=](const Streams& from, int64_t frame, float* output) {
                std::fill_n(output, width, 0.0F);
                for (size_t i = 0; i < from.size(); ++i) {
                    simd::scaleAdd(sum->factors[i], from[i]->at(frame), output, output, width);
                }
            });
    }
    return streamComputed(
        std::move(inputs), width, [&node, width](const Streams& from, int64_t frame, float* output) {
            const float* input = from[0]->at(frame);
            if (const auto* norm = std::get_if<graph::LayerNorm>(&node.operation)) {
                simd::standardise(input, output, width, static_cast<float>(norm->epsilon));
                simd::multiplyAdd(output, norm->weight.data(), norm->bias.data(), output, width);
            } else if (std::holds_alternative<graph::Glu>(node.operation)) {
                simd::gate(input, input + width, output, width);
            } else {
                activateFrame(std::get<speech::Activation>(node.operation), input, output, width);
            }
        });
}

std::unique_ptr<Stream> streamScaled(const graph::Norm& norm, std::unique_ptr<Stream> input) {
    Streams inputs;
    inputs.push_back(std::move(input));
    const int64_t width = std::ssize(norm.weight);
    return streamComputed(
        std::move(inputs), width, [&norm, width](const Streams& from, int64_t frame, float* output) {
            simd::multiplyAdd(from[0]->at(frame), norm.weight.data(), norm.bias.data(), output, width);
        });
}

ProductShape productShapeOf(const graph::Conv& conv, int64_t inputs, int64_t outputs,
                            config::Precision precision) {
    using enum config::Precision;
    ProductShape shape = conv.groups > 1
                             ? ProductShape{precision, inputs, outputs, conv.taps.kernel, conv.groups}
                             : ProductShape{precision, inputs * conv.taps.kernel, outputs};
    // With groups, one sum takes several rows, and those have different grids.
    if (conv.isExact || (precision == Int8 && (conv.groups > 1 || shape.terms() > kMostInt8Terms))) {
        shape.precision = Fp32;
    }
    return shape;
}

FrameRange inputRangeOf(const graph::Taps& taps, FrameRange output, int64_t inputFrames) {
    return {std::max<int64_t>(0, output.first * taps.stride - taps.before),
            std::min(inputFrames, (output.end - 1) * taps.stride - taps.before + taps.kernel)};
}

std::unique_ptr<Stream> streamConv(const graph::Taps& taps, const PackedWeights& weights, FrameRange range,
                                   std::unique_ptr<Stream> input, int64_t inputFrames) {
    return std::make_unique<ConvStream>(taps, weights, range, std::move(input), inputFrames);
}

int64_t tileRowsFor(int64_t rows, int64_t leastTiles) {
    constexpr int64_t kFewestRows = 32;
    return roundUp(std::max(kFewestRows, divideUp(rows, std::max(leastTiles, divideUp(rows, kMostRows)))),
                   kRowStep);
}

}  // namespace wavtune::inference
