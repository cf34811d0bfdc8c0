#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/files.h"

namespace wavtune {

/// What a folder holds, hidden entries too, in order; nothing if there is no such folder.
std::vector<fs::path> entriesIn(const fs::path& folder);

/// The names in a folder, sorted, less the hidden ones. Links count as what they lead to.
struct FolderNames {
    fs::path path;
    std::vector<std::string> files;
    std::vector<std::string> subfolders;

    /// The file whose name is `name` in any case; empty if there is none.
    fs::path fileLike(const std::string& name) const;
};

/// Empty if it is not a readable folder.
FolderNames namesIn(const fs::path& folder);

enum class Walk { Deeper, NoDeeper, Stop };

/// Visits `root` and the folders up to `depth` levels below, in sorted order, each once.
void walkFolders(const fs::path& root, int depth, const std::function<Walk(const FolderNames&)>& visit);

/// In lower case, with its dot; empty if it has none.
std::string extensionOf(std::string_view name);

}  // namespace wavtune
