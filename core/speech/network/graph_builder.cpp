#include "core/speech/network/graph_builder.h"

#include <cmath>

namespace wavtune::speech::graph {

Builder::Builder(const ModelConfig& config, const InitialWeights& weights)
    : config_(config),
      weights_(weights),
      graph_{{Input(), {}, config.takesSamples() ? 1 : config.featureSize}} {
    for (const BlockLayout& block : layOutNetwork(config)) {
        for (const TensorLayout& tensor : block.tensors) {
            tensors_[tensor.name] = tensor;
        }
    }
}

Value Builder::add(Node node) {
    graph_.push_back(std::move(node));
    return graph_.size() - 1;
}

std::function<Floats()> Builder::reader(const std::string& tensor) {
    claimed_.insert(prefix_ + tensor);
    return [&weights = weights_, layout = tensors_.at(prefix_ + tensor)] {
        Floats values(layout.size());
        weights.read(layout, values);
        return values;
    };
}

Value Builder::conv(Value input, const std::string& module, Taps taps) {
    const Shape& shape = tensors_.at(prefix_ + module + ".weight").shape;
    Conv made{.taps = taps, .weight = reader(module + ".weight")};
    if (shape.size() == 3 && taps.kernel > 1) {
        made.groups = widthOf(input) / shape[1];
        made.weight = [stored = made.weight, shape] { return transposed(stored(), shape[1], shape[2]); };
    }
    if (tensors_.contains(prefix_ + module + ".bias")) {
        made.bias = read(module + ".bias");
    }
    return add({made, {input}, shape[0]});
}

Value Builder::exactConv(Value input, const std::string& module, Taps taps) {
    const Value output = conv(input, module, taps);
    std::get<Conv>(graph_[output].operation).isExact = true;
    return output;
}

Norm Builder::normOf(const std::string& module, double epsilon) {
    return {read(module + ".weight"), read(module + ".bias"), epsilon};
}

Value Builder::layerNorm(Value input, const std::string& module, std::optional<double> epsilon) {
    return add({LayerNorm{normOf(module, epsilon.value_or(config_.normEpsilon))}, {input}, widthOf(input)});
}

Value Builder::activate(Value input, Activation activation) {
    return add({activation, {input}, widthOf(input)});
}

Value Builder::glu(Value input) {
    return add({Glu(), {input}, widthOf(input) / 2});
}

Value Builder::join(Value stream, Value branch, float factor) {
    return add({Sum{{1, factor}}, {stream, branch}, widthOf(stream)});
}

Value Builder::attend(Value input, const std::array<std::string, 3>& qkv, Attention attention,
                      const std::vector<Value>& further) {
    const int64_t width = widthOf(input);
    const float scale = std::sqrt(static_cast<float>(attention.heads) / static_cast<float>(width));
    const auto joined = [&](const char* suffix) {
        return [scale, parts = std::array{reader(qkv[0] + suffix), reader(qkv[1] + suffix),
                                          reader(qkv[2] + suffix)}] {
            Floats all = parts[0]();
            std::ranges::transform(all, all.begin(), std::bind_front(std::multiplies(), scale));
            all.reserve(parts.size() * all.size());
            for (const Floats& part : {parts[1](), parts[2]()}) {
                all.insert(all.end(), part.begin(), part.end());
            }
            return all;
        };
    };
    std::vector inputs = further;
    inputs.insert(inputs.begin(),
                  add({Conv{.weight = joined(".weight"), .bias = joined(".bias")()}, {input}, 3 * width}));
    return add({std::move(attention), inputs, width});
}

Graph Builder::finish() {
    for (const auto& [name, layout] : tensors_) {
        const bool isSkipped = config_.skipsFinalNorm && name.find(kEncoderNorm) != std::string::npos;
        if (!claimed_.contains(name) && !name.ends_with(kMaskEmbedding) && !isSkipped) {
            throw std::logic_error("the graph does not use " + name);
        }
    }
    return std::move(graph_);
}

Graph describeNetwork(const ModelConfig& config, const InitialWeights& weights) {
    Builder builder(config, weights);
    describeHead(config, config.architecture->describeEncoder(config, builder), builder);
    return builder.finish();
}

}  // namespace wavtune::speech::graph
