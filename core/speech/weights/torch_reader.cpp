#include <algorithm>
#include <functional>
#include <set>

#include "core/base/format.h"
#include "core/speech/weights/pickle.h"
#include "core/speech/weights/stored_zip.h"
#include "core/speech/weights/tensor_file.h"

namespace wavtune::speech {
namespace {

using PickleKind = PickleValue::Kind;

constexpr size_t kMaxTensorNameBytes = 1024;

struct TorchStorageClass {
    ElementType type;
    int64_t elementBytes;
};

const std::map<std::string_view, TorchStorageClass> kTorchStorageClasses = {
    {"torch.FloatStorage", {ElementType::Float32, 4}},
    {"torch.HalfStorage", {ElementType::Float16, 2}},
    {"torch.BFloat16Storage", {ElementType::BFloat16, 2}},
    {"torch.DoubleStorage", {ElementType::Float64, 8}},
    {"torch.BoolStorage", {ElementType::Other, 1}},
    {"torch.ByteStorage", {ElementType::Other, 1}},
    {"torch.CharStorage", {ElementType::Other, 1}},
    {"torch.ShortStorage", {ElementType::Other, 2}},
    {"torch.IntStorage", {ElementType::Other, 4}},
    {"torch.LongStorage", {ElementType::Other, 8}},
    {"torch.ComplexFloatStorage", {ElementType::Other, 8}},
    {"torch.ComplexDoubleStorage", {ElementType::Other, 16}},
    {"torch.storage.UntypedStorage", {ElementType::Other, 1}},
};

/// Their arguments start with the storage, the offset, the shape and the strides.
const std::set<std::string_view> kTorchTensorBuilders = {
    "torch._utils._rebuild_tensor", "torch._utils._rebuild_tensor_v2", "torch._utils._rebuild_tensor_v3"};

/// Their first argument is the tensor.
const std::set<std::string_view> kTorchParameterBuilders = {"torch._utils._rebuild_parameter",
                                                            "torch._utils._rebuild_parameter_with_state"};

bool belongsInStateDict(std::string_view name) {
    // The dtypes are those that have no storage class of their own.
    static const std::set<std::string_view> kOthers = {
        "collections.OrderedDict", "torch.Size",       "torch.uint16", "torch.uint32", "torch.uint64",
        "torch.float8_e4m3fn",     "torch.float8_e5m2"};
    return kTorchStorageClasses.contains(name) || kTorchTensorBuilders.contains(name) ||
           kTorchParameterBuilders.contains(name) || kOthers.contains(name);
}

const std::string& shortPickleText(const PickleValue& value) {
    if (value.asText().size() > kMaxTensorNameBytes) {
        throw PickleError(fmt::format("a name passes the limit of {} bytes", kMaxTensorNameBytes));
    }
    return value.text;
}

/// A flat buffer, of which any number of tensors are views.
struct TorchStorage {
    /// From the persistent id ("storage", class, key, device, element count).
    explicit TorchStorage(const PickleValue& reference) {
        const PickleValue& id = reference.at(0);
        const auto found = kTorchStorageClasses.find(id.at(1).asText(PickleKind::Global));
        if (found == kTorchStorageClasses.end()) {
            throw PickleError("a storage has no valid type");
        }
        storageClass = found->second;
        key = shortPickleText(id.at(2));
    }

    TorchStorageClass storageClass{};
    std::string key;
};

Shape pickledSizes(const PickleValue& sequence) {
    if (sequence.kind != PickleKind::Sequence || sequence.items.size() > kMaxTensorDimensions) {
        throw PickleError("a tensor has an impossible shape");
    }
    Shape sizes;
    for (const PickleValue* item : sequence.items) {
        sizes.push_back(item->asInteger());
    }
    return sizes;
}

/// The arguments that would rebuild `value`; null if it is not a tensor.
const PickleValue* pickledTensorArguments(const PickleValue& value) {
    const auto calls = [](const PickleValue& candidate, const std::set<std::string_view>& builders) {
        return candidate.kind == PickleKind::Call && builders.contains(candidate.at(0).text);
    };
    const PickleValue& tensor = calls(value, kTorchParameterBuilders) ? value.at(1).at(0) : value;
    return calls(tensor, kTorchTensorBuilders) ? &tensor.at(1) : nullptr;
}

using StorageFinder = std::function<std::optional<ByteRange>(const std::string& key)>;

void addPickledTensors(TensorFile& file, const PickleValue& dict, const std::string& prefix,
                       const StorageFinder& locate) {
    for (size_t i = 0; dict.kind == PickleKind::Dict && i < dict.items.size(); i += 2) {
        const PickleValue* arguments = pickledTensorArguments(dict.at(i + 1));
        if (arguments == nullptr) {
            continue;
        }
        const std::string name = prefix + shortPickleText(dict.at(i));
        const TorchStorage storage(arguments->at(0));
        const std::optional<ByteRange> range = locate(storage.key);
        const int64_t offset = arguments->at(1).asInteger();
        if (!range || offset < 0 || offset > file.size()) {
            throw file.damaged("the values of " + name + " are missing");
        }
        // An empty view may start past the end of its storage.
        const int64_t begin = std::min(range->begin + offset * storage.storageClass.elementBytes, range->end);
        file.add(name, {storage.storageClass.type, pickledSizes(arguments->at(2)),
                        pickledSizes(arguments->at(3)), begin, range->end});
    }
}

/// An optimizer's dict begins with "state": a few tensors for each parameter's number. They become
/// "state.7.exp_avg".
void addOptimizerState(TensorFile& file, const PickleValue& dict, const StorageFinder& locate) {
    constexpr size_t kMaxItems = 32;  // Entries may share one dict, so its size multiplies the work.
    if (dict.kind != PickleKind::Dict || dict.items.empty() || dict.at(0).text != "state") {
        return;
    }
    const PickleValue& state = dict.at(1);
    for (size_t i = 0; state.kind == PickleKind::Dict && i < state.items.size(); i += 2) {
        if (state.at(i).kind == PickleKind::Integer && state.at(i + 1).items.size() <= kMaxItems) {
            addPickledTensors(file, state.at(i + 1), fmt::format("state.{}.", state.at(i).integer), locate);
        }
    }
}

void addStateDict(TensorFile& file, const PickleValue& state, const StorageFinder& locate) {
    addPickledTensors(file, state, "", locate);
    addOptimizerState(file, state, locate);
    // fairseq2 keeps the tensors under this key.
    for (size_t i = 0; state.kind == PickleKind::Dict && i < state.items.size(); i += 2) {
        if (state.at(i).text == "model") {
            addPickledTensors(file, state.at(i + 1), "model.", locate);
            break;
        }
    }
    if (file.shapes().empty()) {
        throw InputError("{} is not a plain state dict of tensors; save the model with save_pretrained",
                         file.path().string());
    }
}

InputError describePickleError(const TensorFile& file, const PickleError& error) {
    if (error.cause() == PickleError::Cause::ForbiddenName) {
        return InputError(
            "{} asks to run {}, but only tensors are loaded; use a model saved with save_pretrained",
            file.path().string(), printable(error.what()));
    }
    return file.damaged(error.what());
}

/// The legacy format's storages follow its pickles, in the order of `keys`, each after its element count.
std::map<std::string, ByteRange> locateLegacyStorages(const TensorFile& file, const PickleReader& reader,
                                                      const PickleValue& keys) {
    std::map<std::string, int64_t> widths;
    for (const PickleValue* reference : reader.persistentIds()) {
        const TorchStorage storage(*reference);
        widths[storage.key] = storage.storageClass.elementBytes;
    }
    std::map<std::string, ByteRange> ranges;
    int64_t position = reader.position();
    for (const PickleValue* key : keys.items) {
        const auto width = widths.find(shortPickleText(*key));
        const int64_t count = file.integerAt(position);
        if (width == widths.end() || count < 0) {
            throw file.damaged("its list of storages does not match its tensors");
        }
        const int64_t begin = position + 8;
        if (count > (file.size() - begin) / width->second) {
            throw file.truncated();
        }
        position = begin + count * width->second;
        ranges[width->first] = {begin, position};
    }
    return ranges;
}

}  // namespace

void indexTorchZip(TensorFile& file) {
    const StoredZip archive(file);
    const auto contentOf = [&](const std::string& name) {
        const ByteRange range = archive.find(name).value_or(ByteRange{});
        return file.bytesAt(range.begin, std::min(range.end - range.begin, kMaxWeightIndexBytes));
    };
    if (contentOf("byteorder") == "big") {
        throw InputError("{} was saved on a big-endian machine; convert it to safetensors",
                         file.path().string());
    }
    const std::string pickle = contentOf("data.pkl");
    if (pickle.empty()) {
        throw InputError("{} is a zip archive without data.pkl, so torch.save did not write it",
                         file.path().string());
    }
    try {
        PickleReader reader(pickle, belongsInStateDict);
        addStateDict(file, reader.next(),
                     [&](const std::string& key) { return archive.find("data/" + key); });
    } catch (const PickleError& error) {
        throw describePickleError(file, error);
    }
}

void indexTorchLegacy(TensorFile& file) {
    const std::string pickles = file.bytesAt(0, std::min(file.size(), kMaxWeightIndexBytes));
    try {
        PickleReader reader(pickles, belongsInStateDict);
        reader.next();  // the magic number
        reader.next();  // the format's version
        reader.next();  // facts about the machine; the values are little-endian whatever they say
        const PickleValue& state = reader.next();
        const auto ranges = locateLegacyStorages(file, reader, reader.next());
        addStateDict(file, state, [&](const std::string& key) {
            return ranges.contains(key) ? std::optional(ranges.at(key)) : std::nullopt;
        });
    } catch (const PickleError& error) {
        const bool cutShort =
            error.cause() == PickleError::Cause::EndsEarly && std::ssize(pickles) == file.size();
        throw cutShort ? file.truncated() : describePickleError(file, error);
    }
}

}  // namespace wavtune::speech
