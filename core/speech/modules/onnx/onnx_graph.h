#pragma once

#include <string>
#include <variant>
#include <vector>

#include <onnx/onnx_pb.h>

namespace wavtune::speech {

/// Adds operators and constants to an ONNX graph. Each gives the name of its output.
class OnnxGraph {
public:
    using Sizes = std::vector<int64_t>;
    using Attributes = std::vector<std::pair<const char*, std::variant<int64_t, float, Sizes>>>;

    explicit OnnxGraph(onnx::GraphProto& graph) : graph_(graph) {}

    std::vector<std::string> operation(const char* type, const std::vector<std::string>& inputs,
                                       const Attributes& attributes, int outputs) {
        onnx::NodeProto& node = *graph_.add_node();
        node.set_op_type(type);
        node.mutable_input()->Assign(inputs.begin(), inputs.end());
        for (const auto& [name, value] : attributes) {
            onnx::AttributeProto& attribute = *node.add_attribute();
            attribute.set_name(name);
            if (const auto* integer = std::get_if<int64_t>(&value)) {
                attribute.set_type(onnx::AttributeProto::INT);
                attribute.set_i(*integer);
            } else if (const auto* real = std::get_if<float>(&value)) {
                attribute.set_type(onnx::AttributeProto::FLOAT);
                attribute.set_f(*real);
            } else {
                attribute.set_type(onnx::AttributeProto::INTS);
                attribute.mutable_ints()->Assign(std::get<Sizes>(value).begin(),
                                                 std::get<Sizes>(value).end());
            }
        }
        while (node.output_size() < outputs) {
            node.add_output(newName(type));
        }
        return {node.output().begin(), node.output().end()};
    }

    std::string operator()(const char* type, const std::vector<std::string>& inputs,
                           const Attributes& attributes = {}) {
        return operation(type, inputs, attributes, 1).front();
    }

    /// Of floats, int64 or unsigned bytes.
    template <class T>
    std::string constant(const std::vector<T>& values, const Sizes& shape) {
        onnx::TensorProto& tensor = *graph_.add_initializer();
        tensor.set_name(newName("constant"));
        tensor.set_data_type(std::is_same_v<T, float>     ? onnx::TensorProto::FLOAT
                             : std::is_same_v<T, int64_t> ? onnx::TensorProto::INT64
                                                          : onnx::TensorProto::UINT8);
        tensor.mutable_dims()->Assign(shape.begin(), shape.end());
        tensor.set_raw_data(values.data(), values.size() * sizeof(T));
        return tensor.name();
    }
    template <class T>
    std::string list(const std::vector<T>& values) {
        return constant(values, {std::ssize(values)});
    }
    template <class T>
    std::string scalar(T value) {
        return constant(std::vector{value}, {});
    }

    std::string transpose(const std::string& input, const Sizes& order) {
        return (*this)("Transpose", {input}, {{"perm", order}});
    }
    /// A size of 0 stays what it was.
    std::string reshape(const std::string& input, const Sizes& shape) {
        return (*this)("Reshape", {input, list(shape)});
    }
    /// Into equal parts, along the last axis.
    std::vector<std::string> split(const std::string& input, int parts) {
        return operation("Split", {input}, {{"axis", -1}}, parts);
    }

private:
    std::string newName(const char* kind) { return kind + ('_' + std::to_string(names_++)); }

    onnx::GraphProto& graph_;
    int64_t names_ = 0;
};

}  // namespace wavtune::speech
