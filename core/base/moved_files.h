#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/base/files.h"

namespace wavtune {

/// Where this user's files have gone since their paths were stored. `wavtune locate` finds that out.
class MovedFiles {
public:
    /// Reads the list in the state folder.
    MovedFiles();

    /// `path` itself, unless nothing is there and it has been found elsewhere.
    std::string current(const std::string& path) const;

    /// What has moved along with a file is found too.
    static void remember(const std::vector<std::pair<fs::path, fs::path>>& moves);

private:
    std::multimap<std::string, std::string, std::less<>> moves_;  ///< of files and folders
};

}  // namespace wavtune
