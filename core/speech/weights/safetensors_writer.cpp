#include "core/speech/weights/safetensors_writer.h"

#include <fcntl.h>

#include "core/base/json.h"
#include "core/speech/weights/tensor_file.h"

namespace wavtune {

void writeSafetensors(const fs::path& file, const std::vector<TensorToWrite>& tensors) {
    // HF refuses a file whose metadata does not name the framework.
    Json index = {{"__metadata__", {{"format", "pt"}}}};
    int64_t offset = 0;
    for (const TensorToWrite& tensor : tensors) {
        if (index.contains(tensor.name)) {
            throw std::invalid_argument("two tensors are named " + tensor.name);
        }
        const int64_t end = offset + elementCount(tensor.shape) * elementBytes(ElementType::Float32);
        index[tensor.name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
        offset = end;
    }
    std::string header = toLine(index);
    header.resize((header.size() + 7) / 8 * 8, ' ');  // aligns the values for readers that map the file
    const uint64_t headerBytes = header.size();

    const FileDescriptor output = openFile(file, O_WRONLY | O_CREAT | O_TRUNC);
    writeAll(output, {reinterpret_cast<const char*>(&headerBytes), sizeof headerBytes}, file);
    writeAll(output, header, file);
    for (const TensorToWrite& tensor : tensors) {
        const std::span<const float> values = tensor.values();
        if (std::ssize(values) != elementCount(tensor.shape)) {
            throw std::invalid_argument(fmt::format("{} needs {} values, not {}", tensor.name,
                                                    elementCount(tensor.shape), values.size()));
        }
        writeAll(output, {reinterpret_cast<const char*>(values.data()), values.size_bytes()}, file);
    }
}

void writeSafetensors(const fs::path& file, const WeightStore& store) {
    std::vector<float> values;
    std::vector<TensorToWrite> tensors;
    for (const auto& tensor : store.shapes()) {
        tensors.push_back({tensor.first, tensor.second, [&] {
                               values.resize(elementCount(tensor.second));
                               store.read(tensor.first, values);
                               return std::span<const float>(values);
                           }});
    }
    writeSafetensors(file, tensors);
}

}  // namespace wavtune
