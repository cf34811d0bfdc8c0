#include "core/base/folders.h"

#include <algorithm>
#include <cctype>
#include <memory>
#include <set>

#include <dirent.h>
#include <strings.h>
#include <sys/stat.h>

#include "core/base/stop_signal.h"

namespace wavtune {
namespace {

/// Links may lead in a circle.
using SeenFolders = std::set<std::pair<dev_t, ino_t>>;

bool walkBelow(const fs::path& folder, int depth, const std::function<Walk(const FolderNames&)>& visit,
               SeenFolders& seen) {
    struct stat status {};
    if (stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
        !seen.emplace(status.st_dev, status.st_ino).second) {
        return true;
    }
    throwIfStopped();
    const FolderNames names = namesIn(folder);
    const Walk next = visit(names);
    if (next != Walk::Deeper || depth == 0) {
        return next != Walk::Stop;
    }
    return std::ranges::all_of(names.subfolders, [&](const std::string& name) {
        return walkBelow(folder / name, depth - 1, visit, seen);
    });
}

}  // namespace

std::vector<fs::path> entriesIn(const fs::path& folder) {
    std::error_code missing;
    std::vector<fs::path> entries(fs::directory_iterator(folder, missing), {});
    std::ranges::sort(entries);
    return entries;
}

fs::path FolderNames::fileLike(const std::string& name) const {
    const auto found = std::ranges::find_if(
        files, [&name](const std::string& file) { return strcasecmp(file.c_str(), name.c_str()) == 0; });
    return found == files.end() ? fs::path() : path / *found;
}

// Not a directory_iterator, which is several times slower on a folder of a million clips.
FolderNames namesIn(const fs::path& folder) {
    FolderNames names{folder};
    const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(folder.c_str()), closedir);
    while (const dirent* entry = entries ? readdir(entries.get()) : nullptr) {
        int type = entry->d_type;
        if (struct stat status{}; (type == DT_LNK || type == DT_UNKNOWN) &&
                                  fstatat(dirfd(entries.get()), entry->d_name, &status, 0) == 0) {
            type = static_cast<int>(IFTODT(status.st_mode));
        }
        const std::string_view name = entry->d_name;
        if (!name.starts_with('.') && name != "__MACOSX" && (type == DT_REG || type == DT_DIR)) {
            (type == DT_REG ? names.files : names.subfolders).emplace_back(name);
        }
    }
    std::ranges::sort(names.files);
    std::ranges::sort(names.subfolders);
    return names;
}

void walkFolders(const fs::path& root, int depth, const std::function<Walk(const FolderNames&)>& visit) {
    SeenFolders seen;
    walkBelow(root, depth, visit, seen);
}

std::string extensionOf(std::string_view name) {
    const size_t dot = name.find_last_of("./");
    std::string extension(dot != std::string_view::npos && name[dot] == '.' ? name.substr(dot) : "");
    std::ranges::transform(extension, extension.begin(),
                           [](unsigned char byte) { return std::tolower(byte); });
    return extension;
}

}  // namespace wavtune
