#include "core/speech/weights/tensor_file.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <numeric>

#include <fcntl.h>
#include <fp16.h>
#include <unistd.h>

#include "core/base/format.h"

namespace wavtune::speech {
namespace {

/// Elements are converted in blocks of this many, which fit in the CPU's cache.
constexpr size_t kConversionBlock = size_t{1} << 15;

/// How many elements lie from a tensor's first to its last. A double cannot overflow on a damaged index,
/// and is exact for any size that fits in a file.
double spannedElements(const StoredTensor& tensor) {
    double count = 1;
    double last = 0;
    for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
        const auto length = static_cast<double>(tensor.shape[axis]);
        count *= length;
        last += tensor.strides.empty() ? 0 : (length - 1) * static_cast<double>(tensor.strides[axis]);
    }
    return tensor.strides.empty() || count == 0 ? count : last + 1;
}

bool isRowMajor(const StoredTensor& tensor) {
    int64_t expected = 1;
    for (size_t axis = tensor.strides.size(); axis-- > 0;) {
        if (tensor.shape[axis] != 1 && tensor.strides[axis] != expected) {
            return false;
        }
        expected *= tensor.shape[axis];
    }
    return true;
}

void gatherStrided(const StoredTensor& tensor, const std::vector<float>& storage, std::span<float> values) {
    Shape position(tensor.shape.size());
    int64_t source = 0;
    for (float& value : values) {
        value = storage[source];
        for (size_t axis = position.size(); axis-- > 0;) {
            if (++position[axis] < tensor.shape[axis]) {
                source += tensor.strides[axis];
                break;
            }
            source -= (position[axis] - 1) * tensor.strides[axis];
            position[axis] = 0;
        }
    }
}

}  // namespace

int64_t elementBytes(ElementType type) {
    switch (type) {
    case ElementType::Int8:
        return 1;
    case ElementType::Float16:
    case ElementType::BFloat16:
        return 2;
    case ElementType::Float32:
        return 4;
    case ElementType::Float64:
        return 8;
    default:
        return 0;
    }
}

int64_t elementCount(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

TensorFile::TensorFile(const fs::path& path) : path_(path), file_(openRegularFile(path)) {}

InputError TensorFile::truncated() const {
    return InputError("{} is truncated: it ends after {}; download or copy it again", path_.string(),
                      countOf(file_.size, "byte"));
}

InputError TensorFile::damaged(std::string_view reason) const {
    return InputError("{} is damaged: {:.200}; download or copy it again", path_.string(), printable(reason));
}

std::string TensorFile::bytesAt(int64_t offset, int64_t count) const {
    if (offset < 0 || count < 0 || count > file_.size - offset) {
        throw truncated();
    }
    std::string bytes(count, '\0');
    fill(offset, std::as_writable_bytes(std::span(bytes)));
    return bytes;
}

int64_t TensorFile::integerAt(int64_t offset) const {
    int64_t value = 0;
    fill(offset, std::as_writable_bytes(std::span(&value, 1)));
    return value;
}

void TensorFile::add(const std::string& name, StoredTensor tensor) {
    // A broadcast tensor may have more elements than its storage, but must not make a caller allocate
    // out of all proportion to the file.
    double bound = 1;
    for (const int64_t length : tensor.shape) {
        bound *= static_cast<double>(std::max<int64_t>(length, 1));
    }
    const auto isNegative = [](int64_t number) { return number < 0; };
    if (tensor.end > file_.size) {
        throw truncated();
    }
    if (tensor.shape.size() > kMaxTensorDimensions || bound > static_cast<double>(file_.size + kMiB) ||
        std::ranges::any_of(tensor.shape, isNegative) || std::ranges::any_of(tensor.strides, isNegative) ||
        (!tensor.strides.empty() && tensor.strides.size() != tensor.shape.size())) {
        throw damaged(name + " has an impossible shape");
    }
    const double bytes = spannedElements(tensor) * static_cast<double>(elementBytes(tensor.type));
    if (tensor.begin < 0 || tensor.begin > tensor.end ||
        bytes > static_cast<double>(tensor.end - tensor.begin)) {
        throw damaged(name + " does not fit in its storage");
    }
    shapes_[name] = tensor.shape;
    tensors_[name] = std::move(tensor);
}

void TensorFile::read(const std::string& name, std::span<float> values) const {
    const auto found = tensors_.find(name);
    if (found == tensors_.end()) {
        throw InputError("{} has no tensor {}", path_.string(), printable(name));
    }
    const StoredTensor& tensor = found->second;
    if (tensor.type == ElementType::Other) {
        throw InputError("{} in {} is not stored as fp32, fp16, bf16 or fp64; use an unquantized model",
                         printable(name), path_.string());
    }
    if (std::ssize(values) != elementCount(tensor.shape)) {
        throw std::invalid_argument(
            fmt::format("{} has {} values, not {}", name, elementCount(tensor.shape), values.size()));
    }
    if (isRowMajor(tensor)) {
        readRun(tensor, values);
    } else {
        std::vector<float> storage(static_cast<size_t>(spannedElements(tensor)));
        readRun(tensor, storage);
        gatherStrided(tensor, storage, values);
    }
}

void TensorFile::readRun(const StoredTensor& tensor, std::span<float> values) const {
    const auto convert = [&]<class Stored>(Stored, auto toFloat) {
        std::vector<Stored> block;
        for (size_t done = 0; done < values.size(); done += block.size()) {
            block.resize(std::min(kConversionBlock, values.size() - done));
            fill(tensor.begin + static_cast<int64_t>(done * sizeof(Stored)),
                 std::as_writable_bytes(std::span(block)));
            std::ranges::transform(block, values.data() + done, toFloat);
        }
    };
    if (tensor.type == ElementType::Float32) {
        fill(tensor.begin, std::as_writable_bytes(values));
    } else if (tensor.type == ElementType::Float16) {
        convert(uint16_t{}, [](uint16_t bits) { return fp16_ieee_to_fp32_value(bits); });
    } else if (tensor.type == ElementType::Int8) {
        convert(int8_t{}, [](int8_t byte) { return static_cast<float>(byte); });
    } else if (tensor.type == ElementType::BFloat16) {
        convert(uint16_t{}, [](uint32_t bits) { return std::bit_cast<float>(bits << 16); });
    } else {
        convert(double{}, [](double value) { return static_cast<float>(value); });
    }
}

void TensorFile::fill(int64_t offset, std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
        const ssize_t got = pread(file_.descriptor.get(), bytes.data(), bytes.size(), offset);
        if (got > 0) {
            bytes = bytes.subspan(got);
            offset += got;
        } else if (got == 0) {
            throw truncated();
        } else if (const int code = errno; code != EINTR) {
            throw InputError("cannot read {}: {}", path_.string(), std::strerror(code));
        }
    }
}

}  // namespace wavtune::speech
