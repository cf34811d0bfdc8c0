#pragma once

#include <array>
#include <map>

#include "core/speech/network/graph.h"
#include "core/speech/network/initial_weights.h"

namespace wavtune::speech::graph {

/// Adds nodes by the names of their modules. The sizes follow from the network's layout.
class Builder {
public:
    /// `weights` must outlive the graph.
    Builder(const ModelConfig& config, const InitialWeights& weights);

    static constexpr Value kInput = 0;

    /// The names that are given from now on follow this.
    void enter(std::string prefix) { prefix_ = std::move(prefix); }

    Value add(Node node);
    /// With the module's bias, if it has one. The weight is a matrix, or HF's [outputs, inputs, kernel].
    Value conv(Value input, const std::string& module, Taps taps = {});
    Value exactConv(Value input, const std::string& module, Taps taps = {});
    /// Without an `epsilon`, it takes the config's.
    Value layerNorm(Value input, const std::string& module, std::optional<double> epsilon = {});
    Value activate(Value input, Activation activation);
    Value glu(Value input);
    /// `stream + factor * branch`
    Value join(Value stream, Value branch, float factor = 1);
    /// The three linear layers as one. `further` are the attention's other inputs.
    Value attend(Value input, const std::array<std::string, 3>& qkv, Attention attention,
                 const std::vector<Value>& further = {});

    Floats read(const std::string& tensor) { return reader(tensor)(); }
    std::function<Floats()> reader(const std::string& tensor);
    Norm normOf(const std::string& module, double epsilon);
    int64_t widthOf(Value value) const { return graph_[value].width; }

    /// Throws std::logic_error if a tensor that inference needs is in no node.
    Graph finish();

private:
    const ModelConfig& config_;
    const InitialWeights& weights_;
    std::map<std::string, TensorLayout> tensors_;
    std::set<std::string> claimed_;
    std::string prefix_;
    Graph graph_;
};

/// The whole network. `weights` must outlive the graph.
Graph describeNetwork(const ModelConfig& config, const InitialWeights& weights);

}  // namespace wavtune::speech::graph
