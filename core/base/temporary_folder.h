#pragma once

#include <cstdlib>
#include <system_error>

#include "core/base/files.h"

namespace wavtune {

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

}  // namespace wavtune
