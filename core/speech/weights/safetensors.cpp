#include "core/speech/weights/safetensors.h"

#include <algorithm>

#include <fcntl.h>
#include <fp16.h>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/speech/weights/int8_weights.h"

namespace wavtune::speech {
namespace {

constexpr auto kSafetensorsTypes =
    std::to_array<std::pair<std::string_view, ElementType>>({{"F32", ElementType::Float32},
                                                             {"F16", ElementType::Float16},
                                                             {"BF16", ElementType::BFloat16},
                                                             {"F64", ElementType::Float64},
                                                             {"I8", ElementType::Int8}});

/// Bytes mean nothing without their scales, which each program stores in its own way.
ElementType safetensorsType(const std::string& name, const std::string& format) {
    const auto* found =
        std::ranges::find(kSafetensorsTypes, name, &std::pair<std::string_view, ElementType>::first);
    return found != kSafetensorsTypes.end() && (found->second != ElementType::Int8 || format == kInt8Format)
               ? found->second
               : ElementType::Other;
}

std::vector<uint16_t> halvesOf(std::span<const float> values, const std::string& name) {
    constexpr float kLargestHalf = 65504;
    if (std::ranges::any_of(values, [](float value) { return std::abs(value) > kLargestHalf; })) {
        throw InputError("{} has values that are too large for fp16; keep the weights in fp32", name);
    }
    std::vector<uint16_t> halves(values.size());
    std::ranges::transform(values, halves.begin(),
                           [](float value) { return fp16_ieee_from_fp32_value(value); });
    return halves;
}

bool isListOfSizes(const Json& list) {
    return list.is_array() && std::all_of(list.begin(), list.end(), [](const Json& item) {
               return item.is_number_unsigned() && item.get<uint64_t>() < (uint64_t{1} << 62);
           });
}

}  // namespace

// The header's length, the header as JSON, then the values. Offsets count from the end of the header.
std::string indexSafetensors(TensorFile& file) {
    constexpr int64_t kLengthBytes = 8;
    const int64_t headerBytes = file.integerAt(0);
    if (headerBytes > kMaxWeightIndexBytes) {
        throw file.damaged(fmt::format("its header passes the limit of {} MiB", kMaxWeightIndexBytes / kMiB));
    }
    Json header = parseJson(file.bytesAt(kLengthBytes, headerBytes), "the header of " + file.path().string());
    const int64_t firstValue = kLengthBytes + headerBytes;
    const auto named = "/__metadata__/format"_json_pointer;
    std::string format = header.contains(named) ? asText(header[named]) : "";
    header.erase("__metadata__");
    for (const auto& item : header.items()) {
        Json& entry = item.value();
        if (!entry.is_object() || !entry["dtype"].is_string() || !isListOfSizes(entry["shape"]) ||
            !isListOfSizes(entry["data_offsets"]) || entry["data_offsets"].size() != 2) {
            throw file.damaged(item.key() + " lacks a valid dtype, shape or data_offsets");
        }
        const StoredTensor tensor{.type = safetensorsType(entry["dtype"], format),
                                  .shape = entry["shape"].get<Shape>(),
                                  .begin = firstValue + entry["data_offsets"][0].get<int64_t>(),
                                  .end = firstValue + entry["data_offsets"][1].get<int64_t>()};
        file.add(item.key(), tensor);
        if (tensor.type != ElementType::Other &&
            elementCount(tensor.shape) * elementBytes(tensor.type) != tensor.end - tensor.begin) {
            throw file.damaged(item.key() + " has more bytes than its shape needs");
        }
    }
    return format;
}

void writeSafetensors(const fs::path& file, const std::vector<TensorToWrite>& tensors,
                      std::string_view format) {
    Json index = {{"__metadata__", {{"format", format}}}};
    int64_t offset = 0;
    for (const TensorToWrite& tensor : tensors) {
        if (index.contains(tensor.name)) {
            throw std::invalid_argument("two tensors are named " + tensor.name);
        }
        const int64_t end = offset + elementCount(tensor.shape) * elementBytes(tensor.type);
        const auto* type = std::ranges::find(kSafetensorsTypes, tensor.type,
                                             &std::pair<std::string_view, ElementType>::second);
        index[tensor.name] = {
            {"dtype", type->first}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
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
        const auto write = [&](const auto& stored) {
            writeAll(output, {reinterpret_cast<const char*>(stored.data()), std::span(stored).size_bytes()},
                     file);
        };
        tensor.type == ElementType::Float16 ? write(halvesOf(values, tensor.name))
        : tensor.type == ElementType::Int8  ? write(std::vector<int8_t>(values.begin(), values.end()))
                                            : write(values);
    }
}

void writeSafetensors(const fs::path& file, const WeightStore& store, ElementType type) {
    std::vector<float> values;
    std::vector<TensorToWrite> tensors;
    for (const auto& tensor : store.shapes()) {
        tensors.push_back({tensor.first, tensor.second,
                           [&] {
                               values.resize(elementCount(tensor.second));
                               store.read(tensor.first, values);
                               return std::span<const float>(values);
                           },
                           type});
    }
    writeSafetensors(file, tensors);
}

}  // namespace wavtune::speech
