#include <filesystem>
#include <fstream>

#include <onnx/checker.h>

#include "core/speech/modules/onnx/translation.h"
#include "core/speech/onnx/onnx_writer.h"

namespace wavtune::speech {
namespace {

/// The first with LayerNormalization. ONNX Runtime has run it since 1.13.
constexpr int64_t kOpset = 17;
constexpr int64_t kIrVersion = 8;

/// An axis has a size, or a name if it varies.
void declare(onnx::ValueInfoProto& value, const char* name,
             const std::vector<std::variant<int64_t, const char*>>& axes) {
    value.set_name(name);
    onnx::TypeProto::Tensor& type = *value.mutable_type()->mutable_tensor_type();
    type.set_elem_type(onnx::TensorProto::FLOAT);
    for (const auto& axis : axes) {
        onnx::TensorShapeProto::Dimension& dimension = *type.mutable_shape()->add_dim();
        axis.index() == 0 ? dimension.set_dim_value(std::get<0>(axis))
                          : dimension.set_dim_param(std::get<1>(axis));
    }
}

std::string addInput(int64_t width, const OnnxFile& file, onnx::GraphProto& proto, OnnxGraph& onnx) {
    if (width > 1) {
        declare(*proto.add_input(), kOnnxFeatures, {"batch", "input_frames", width});
        return kOnnxFeatures;
    }
    declare(*proto.add_input(), kOnnxSamples, {"batch", "samples"});
    const std::string samples = onnx.reshape(kOnnxSamples, {0, -1, 1});
    return file.varianceEpsilon ? translateNode({graph::ClipNorm{{{1}, {0}, *file.varianceEpsilon}}, {}, 1},
                                                {samples}, 1, false, onnx)
                                : samples;
}

void translateGraph(const graph::Graph& graph, const OnnxFile& file, onnx::GraphProto& proto) {
    proto.set_name("wavtune");
    OnnxGraph onnx(proto);
    std::vector names = {addInput(graph.front().width, file, proto, onnx)};
    bool pools = false;
    for (const graph::Node& node : std::span(graph).subspan(1)) {
        std::vector<std::string> inputs(node.inputs.size());
        std::ranges::transform(node.inputs, inputs.begin(), [&](graph::Value input) { return names[input]; });
        names.push_back(translateNode(node, inputs, graph[node.inputs.front()].width, file.isInt8, onnx));
        pools = pools || std::holds_alternative<graph::Mean>(node.operation);
    }
    if (const int64_t classes = graph.back().width; pools) {
        onnx.reshape(names.back(), {0, classes});
        declare(*proto.add_output(), kOnnxLogits, {"batch", classes});
    } else {
        declare(*proto.add_output(), kOnnxLogits, {"batch", "frames", classes});
    }
    proto.mutable_node()->rbegin()->set_output(0, kOnnxLogits);
}

void requireWritten(std::ofstream& stream, const std::string& path) {
    if (!stream.flush()) {
        throw std::system_error(errno, std::generic_category(), "cannot write " + path);
    }
}

void moveWeightsInto(const std::filesystem::path& path, onnx::GraphProto& graph) {
    constexpr size_t kPageBytes = 4096;  // A reader can map what starts on a page.
    std::ofstream stream(path, std::ios::binary);
    size_t offset = 0;
    for (onnx::TensorProto& tensor : *graph.mutable_initializer()) {
        const size_t bytes = tensor.raw_data().size();
        if (bytes < kPageBytes) {
            continue;
        }
        const std::string padding(-bytes % kPageBytes, '\0');
        stream << tensor.raw_data() << padding;
        tensor.clear_raw_data();
        tensor.set_data_location(onnx::TensorProto::EXTERNAL);
        for (const auto& [key, value] : {std::pair("location", path.filename().string()),
                                         {"offset", std::to_string(offset)},
                                         {"length", std::to_string(bytes)}}) {
            onnx::StringStringEntryProto& entry = *tensor.add_external_data();
            entry.set_key(key);
            entry.set_value(value);
        }
        offset += bytes + padding.size();
    }
    requireWritten(stream, path);
}

class LibraryWriter : public OnnxWriter {
public:
    void write(const graph::Graph& graph, const OnnxFile& file) override {
        onnx::ModelProto model;
        model.set_ir_version(kIrVersion);
        model.add_opset_import()->set_version(kOpset);
        model.set_producer_name("wavtune");
        model.set_producer_version(WAVTUNE_VERSION);
        translateGraph(graph, file, *model.mutable_graph());
        onnx::checker::check_model(model);
        if (std::cmp_greater(model.ByteSizeLong(), file.mostInlineBytes)) {
            moveWeightsInto(file.path + ".data", *model.mutable_graph());
        }
        std::ofstream stream(file.path, std::ios::binary);
        model.SerializeToOstream(&stream);
        requireWritten(stream, file.path);
    }
};

}  // namespace
}  // namespace wavtune::speech

wavtune::speech::OnnxWriter* wavtuneOnnxWriter() {
    static wavtune::speech::LibraryWriter writer;
    return &writer;
}
