#include "core/review/review_folder.h"

#include <cerrno>
#include <system_error>

#include <unistd.h>

namespace wavtune {

std::string whyUnwritable(fs::path path) {
    while (access(path.c_str(), W_OK) != 0) {
        if (errno != ENOENT || !path.has_relative_path()) {
            return std::generic_category().message(errno);
        }
        path = path.parent_path();
    }
    return {};
}

}  // namespace wavtune
