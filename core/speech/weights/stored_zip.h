#pragma once

#include <memory>
#include <optional>

#include "core/speech/weights/tensor_file.h"

struct zip;
struct zip_source;

namespace wavtune::speech {

struct ByteRange {
    int64_t begin = 0;
    int64_t end = 0;
};

/// Finds the entries of an uncompressed zip archive, so that they can be read straight from the file.
class StoredZip {
public:
    /// `file` must outlive the object. Throws InputError if the archive's directory is missing or damaged.
    explicit StoredZip(const TensorFile& file);

    /// `name` is relative to the archive's one top folder, whatever that is called.
    std::optional<ByteRange> find(const std::string& name) const;

private:
    const TensorFile& file_;
    zip_source* source_ = nullptr;  ///< owned by archive_
    std::unique_ptr<zip, void (*)(zip*)> archive_;
    std::string topFolder_;
};

}  // namespace wavtune::speech
