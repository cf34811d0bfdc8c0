#pragma once

#include <bit>
#include <string_view>

#include "core/base/error.h"
#include "core/speech/weights/weight_store.h"

namespace wavtune::speech {

static_assert(std::endian::native == std::endian::little, "weight files are little-endian");

/// The limit on the part of a weight file that lists its tensors. The largest wav2vec2 needs about 200 KiB.
inline constexpr int64_t kMaxWeightIndexBytes = 16 * kMiB;
inline constexpr size_t kMaxTensorDimensions = 16;

enum class ElementType { Float32, Float16, BFloat16, Float64, Int8, Other };

/// Where one tensor's values lie in its file.
struct StoredTensor {
    ElementType type = ElementType::Other;
    Shape shape;
    Shape strides;      ///< in elements; empty for row-major
    int64_t begin = 0;  ///< the byte of the first element
    int64_t end = 0;    ///< the byte after the storage that holds it
};

/// A weight file of any format. The format's parser lists the tensors with add(). They are then read with
/// pread, which is thread-safe and keeps none of the file in the process's memory.
class TensorFile : public WeightStore {
public:
    explicit TensorFile(const fs::path& path);

    const std::map<std::string, Shape>& shapes() const override { return shapes_; }
    void read(const std::string& name, std::span<float> values) const override;

    const fs::path& path() const { return path_; }
    int64_t size() const { return file_.size; }

    /// Throws InputError if the file ends before these bytes do.
    std::string bytesAt(int64_t offset, int64_t count) const;
    int64_t integerAt(int64_t offset) const;

    /// Throws InputError unless every element lies within the tensor's storage, and that within the file.
    void add(const std::string& name, StoredTensor tensor);

    InputError truncated() const;
    InputError damaged(std::string_view reason) const;

private:
    void fill(int64_t offset, std::span<std::byte> bytes) const;
    void readRun(const StoredTensor& tensor, std::span<float> values) const;

    fs::path path_;
    InputFile file_;
    std::map<std::string, Shape> shapes_;
    std::map<std::string, StoredTensor> tensors_;
};

/// 0 for ElementType::Other.
int64_t elementBytes(ElementType type);

/// This does not check for overflow, so use it only on shapes from a WeightStore or from the program itself.
int64_t elementCount(const Shape& shape);

// Each parses one format's index, and adds the tensors that it lists to `file`.

/// Returns the format that its metadata names.
std::string indexSafetensors(TensorFile& file);

/// torch.save has written this format since PyTorch 1.6.
void indexTorchZip(TensorFile& file);

/// torch.save wrote this format before PyTorch 1.6.
void indexTorchLegacy(TensorFile& file);

}  // namespace wavtune::speech
