#include "core/speech/modules/onnx/translation.h"

#include <numbers>

#include "core/speech/weights/int8_weights.h"

namespace wavtune::speech {
namespace {

using Sizes = OnnxGraph::Sizes;

/// A visitor of a node's operation. It spells each in the way that ONNX Runtime fuses.
struct Translator {
    std::string operator()(const graph::Input& /*input*/) const { return input; }

    std::string operator()(const graph::Conv& conv) const {
        const auto& [kernel, stride, before, after] = conv.taps;
        if (kernel == 1 && stride == 1 && conv.groups == 1) {
            const std::string product = isInt8 && !conv.isExact
                                            ? productOfBytes(conv.weight())
                                            : onnx("MatMul", {input, asMatrix(conv.weight())});
            return conv.bias.empty() ? product : onnx("Add", {product, onnx.list(conv.bias)});
        }
        // ONNX Runtime's int8 convolutions are slower than its fp32 ones.
        const int64_t ofGroup = inputWidth / conv.groups;
        std::vector operands = {
            swapAxes(input),
            onnx.constant(graph::transposed(conv.weight(), kernel, ofGroup), {width, ofGroup, kernel})};
        if (!conv.bias.empty()) {
            operands.push_back(onnx.list(conv.bias));
        }
        return swapAxes(
            onnx("Conv", operands,
                 {{"group", conv.groups}, {"strides", Sizes{stride}}, {"pads", Sizes{before, after}}}));
    }

    std::string operator()(const graph::LayerNorm& norm) const {
        return normalise("LayerNormalization", input, norm);
    }

    std::string operator()(const graph::ClipNorm& norm) const {
        return swapAxes(normalise("InstanceNormalization", swapAxes(input), norm));
    }

    std::string operator()(Activation kind) const {
        if (kind == Activation::Relu) {
            return onnx("Relu", {input});
        }
        if (kind == Activation::Silu) {
            return onnx("Mul", {input, onnx("Sigmoid", {input})});
        }
        constexpr float kRootOfTwo = std::numbers::sqrt2_v<float>;
        const auto cubic = [&] {
            return onnx("Add", {input, times(onnx("Pow", {input, onnx.scalar(3.0F)}), 0.044715F)});
        };
        const std::string curve =
            kind == Activation::Gelu
                ? onnx("Erf", {onnx("Div", {input, onnx.scalar(kRootOfTwo)})})
                : onnx("Tanh", {times(cubic(), kRootOfTwo * std::numbers::inv_sqrtpi_v<float>)});
        return times(onnx("Mul", {input, plus(curve, 1)}), 0.5F);
    }

    std::string operator()(const graph::Glu& /*glu*/) const {
        const std::vector<std::string> halves = onnx.split(input, 2);
        return onnx("Mul", {halves[0], onnx("Sigmoid", {halves[1]})});
    }

    std::string operator()(const graph::Sum& sum) const {
        std::string total;
        for (size_t i = 0; i < inputs.size(); ++i) {
            const std::string term = sum.factors[i] == 1 ? inputs[i] : times(inputs[i], sum.factors[i]);
            total = i == 0 ? term : onnx("Add", {total, term});
        }
        return total;
    }

    std::string operator()(const graph::Mean& /*mean*/) const {
        return onnx("ReduceMean", {input}, {{"axes", Sizes{1}}});
    }

    std::string operator()(const graph::Attention& attention) const {
        const int64_t heads = attention.heads;
        const int64_t size = width / heads;
        const Sizes headsFirst = {0, 2, 1, 3};
        const std::vector<std::string> qkv = onnx.split(input, 3);
        const auto byHead = [&](const std::string& part, const Sizes& order) {
            return onnx.transpose(onnx.reshape(part, {0, 0, heads, -1}), order);
        };
        const std::string queries = byHead(qkv[0], headsFirst);
        std::string scores = onnx("MatMul", {queries, byHead(qkv[1], {0, 2, 3, 1})});
        if (const int64_t rows = std::ssize(attention.embeddings) / size; rows > 0) {
            const std::string terms = onnx(
                "MatMul",
                {queries, onnx.constant(graph::transposed(attention.embeddings, rows, size), {size, rows})});
            const std::string places =
                onnx("Expand", {rowsByDistance(attention.left, rows), onnx("Shape", {scores})});
            scores = onnx("Add", {scores, onnx("GatherElements", {terms, places}, {{"axis", 3}})});
        }
        if (const int64_t rows = std::ssize(attention.biases) / heads; rows > 0) {
            const std::vector<std::string> sigmoids =
                onnx.split(onnx("Sigmoid", {byHead(inputs[1], headsFirst)}), 2);
            const std::string scaled =
                onnx("Mul", {sigmoids[1], onnx.constant(attention.gateScales, {heads, 1, 1})});
            const std::string gates = plus(onnx("Mul", {sigmoids[0], plus(scaled, -1)}), 2);
            const std::string biases =
                onnx("Gather",
                     {onnx.constant(attention.biases, {heads, rows}), rowsByDistance(attention.left, rows)},
                     {{"axis", 1}});
            scores = onnx("Add", {scores, onnx("Mul", {gates, biases})});
        }
        const std::string mixed = onnx("MatMul", {onnx("Softmax", {scores}), byHead(qkv[2], headsFirst)});
        return onnx.reshape(onnx.transpose(mixed, headsFirst), {0, 0, width});
    }

    std::string times(const std::string& value, float factor) const {
        return onnx("Mul", {value, onnx.scalar(factor)});
    }
    std::string plus(const std::string& value, float addend) const {
        return onnx("Add", {value, onnx.scalar(addend)});
    }
    std::string swapAxes(const std::string& value) const { return onnx.transpose(value, {0, 2, 1}); }

    std::string normalise(const char* type, const std::string& value, const graph::Norm& norm) const {
        return onnx(type, {value, onnx.list(norm.weight), onnx.list(norm.bias)},
                    {{"epsilon", static_cast<float>(norm.epsilon)}});
    }

    std::string asMatrix(const graph::Floats& weight) const {
        return onnx.constant(graph::transposed(weight, width, inputWidth), {inputWidth, width});
    }

    /// Both sides are unsigned, since ONNX Runtime's signed products saturate on a CPU without VNNI.
    std::string productOfBytes(graph::Floats weight) const {
        constexpr uint8_t kZero = 128;
        graph::Floats steps;
        for (int64_t output = 0; output < width; ++output) {
            steps.push_back(roundToBytes(std::span(weight).subspan(output * inputWidth, inputWidth)));
        }
        std::vector<uint8_t> bytes(weight.size());
        std::ranges::transform(graph::transposed(weight, width, inputWidth), bytes.begin(),
                               [](float whole) { return static_cast<uint8_t>(whole + kZero); });
        const std::vector<std::string> left =
            onnx.operation("DynamicQuantizeLinear", {input}, {}, 3);  // bytes, step, zero
        const std::string product = onnx("MatMulInteger", {left[0], onnx.constant(bytes, {inputWidth, width}),
                                                           left[2], onnx.list(std::vector(width, kZero))});
        return onnx("Mul", {onnx("Cast", {product}, {{"to", int64_t{onnx::TensorProto::FLOAT}}}),
                            onnx("Mul", {left[1], onnx.list(steps)})});
    }

    /// [queries, keys]: the row that each pair takes of a table by distance.
    std::string rowsByDistance(int64_t left, int64_t rows) const {
        const auto number = [this](int64_t value) { return onnx.scalar(value); };
        const std::string frames =
            onnx("Range", {number(0), onnx("Gather", {onnx("Shape", {input}), number(1)}), number(1)});
        const std::string distances =
            onnx("Sub", {onnx("Add", {frames, number(left)}), onnx.reshape(frames, {-1, 1})});
        return onnx("Clip", {distances, number(0), number(rows - 1)});
    }

    OnnxGraph& onnx;
    const std::vector<std::string>& inputs;
    const std::string& input;  ///< the first
    int64_t inputWidth;
    int64_t width;
    bool isInt8;
};

}  // namespace

std::string translateNode(const graph::Node& node, const std::vector<std::string>& inputs, int64_t inputWidth,
                          bool isInt8, OnnxGraph& onnx) {
    return std::visit(Translator{onnx, inputs, inputs.front(), inputWidth, node.width, isInt8},
                      node.operation);
}

}  // namespace wavtune::speech
