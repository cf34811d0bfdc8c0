#pragma once

#include <cstdlib>
#include <exception>
#include <span>
#include <system_error>

#include "core/base/files.h"

namespace wavtune {

/// The name under which a file or folder is written until it is whole. An exception takes it away again.
class PartialFile {
public:
    explicit PartialFile(const fs::path& target) : path_(target.native() + ".partial") {}
    PartialFile(const PartialFile&) = delete;
    PartialFile& operator=(const PartialFile&) = delete;
    ~PartialFile() {
        if (std::error_code ignored; std::uncaught_exceptions() > exceptionsAtStart_) {
            fs::remove_all(path_, ignored);
        }
    }

    const fs::path& path() const { return path_; }

private:
    fs::path path_;
    int exceptionsAtStart_ = std::uncaught_exceptions();
};

/// Removed, with all that is in it, with this object.
class TemporaryFolder {
public:
    TemporaryFolder() : path_(fs::temp_directory_path() / "wavtune-XXXXXX") {
        if (mkdtemp(path_.data()) == nullptr) {
            throw std::system_error(errno, std::generic_category(), "cannot create " + path_);
        }
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }

    const std::string& path() const { return path_; }

private:
    std::string path_;
};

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
