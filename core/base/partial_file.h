#pragma once

#include <exception>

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

}  // namespace wavtune
