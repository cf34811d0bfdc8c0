#pragma once

#include <span>

#include "core/base/files.h"

namespace wavtune {

/// A file without a name, so that it vanishes however the process ends. Any thread may read and write it.
class ScratchFile {
public:
    /// Reserves all its bytes at once. Throws InputError if `folder` cannot hold them.
    ScratchFile(fs::path folder, int64_t bytes);

    void read(int64_t offset, std::span<std::byte> bytes) const;
    void write(int64_t offset, std::span<const std::byte> bytes) const;

private:
    fs::path folder_;
    FileDescriptor file_;
};

}  // namespace wavtune
