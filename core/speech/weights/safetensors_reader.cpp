#include <algorithm>

#include "core/base/json.h"
#include "core/speech/weights/weight_formats.h"

namespace wavtune {
namespace {

ElementType safetensorsType(const std::string& name) {
    static const std::map<std::string, ElementType> kTypes = {{"F32", ElementType::Float32},
                                                              {"F16", ElementType::Float16},
                                                              {"BF16", ElementType::BFloat16},
                                                              {"F64", ElementType::Float64}};
    const auto found = kTypes.find(name);
    return found != kTypes.end() ? found->second : ElementType::Other;
}

bool isListOfSizes(const Json& list) {
    return list.is_array() && std::all_of(list.begin(), list.end(), [](const Json& item) {
               return item.is_number_unsigned() && item.get<uint64_t>() < (uint64_t{1} << 62);
           });
}

}  // namespace

// The header's length, the header as JSON, then the values. Offsets count from the end of the header.
void indexSafetensors(TensorFile& file) {
    constexpr int64_t kLengthBytes = 8;
    const int64_t headerBytes = file.integerAt(0);
    if (headerBytes > kMaxWeightIndexBytes) {
        throw file.damaged(fmt::format("its header passes the limit of {} MiB", kMaxWeightIndexBytes / kMiB));
    }
    Json header = parseJson(file.bytesAt(kLengthBytes, headerBytes), "the header of " + file.path().string());
    const int64_t firstValue = kLengthBytes + headerBytes;
    header.erase("__metadata__");
    for (const auto& item : header.items()) {
        Json& entry = item.value();
        if (!entry.is_object() || !entry["dtype"].is_string() || !isListOfSizes(entry["shape"]) ||
            !isListOfSizes(entry["data_offsets"]) || entry["data_offsets"].size() != 2) {
            throw file.damaged(item.key() + " lacks a valid dtype, shape or data_offsets");
        }
        const StoredTensor tensor{.type = safetensorsType(entry["dtype"]),
                                  .shape = entry["shape"].get<Shape>(),
                                  .begin = firstValue + entry["data_offsets"][0].get<int64_t>(),
                                  .end = firstValue + entry["data_offsets"][1].get<int64_t>()};
        file.add(item.key(), tensor);
        if (tensor.type != ElementType::Other &&
            elementCount(tensor.shape) * elementBytes(tensor.type) != tensor.end - tensor.begin) {
            throw file.damaged(item.key() + " has more bytes than its shape needs");
        }
    }
}

}  // namespace wavtune
