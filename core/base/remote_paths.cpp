#include "core/base/remote_paths.h"

#include "core/base/error.h"

namespace wavtune {
namespace {

constexpr const char* kMirrorsName = "hosts";

fs::path mirrorsFolder() {
    std::error_code unreadable;
    const fs::path folder = fs::absolute(cacheFolder()) / kMirrorsName;
    const fs::path resolved = fs::weakly_canonical(folder, unreadable);
    return unreadable ? folder : resolved;
}

}  // namespace

bool isHostName(std::string_view name) {
    constexpr std::string_view kAllowed =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.@-";
    return !name.empty() && name.size() < 256 && name.find_first_not_of(kAllowed) == std::string_view::npos &&
           name.find_first_of(".@-") != 0 && name.find("@-") == std::string_view::npos;
}

std::optional<RemotePath> RemotePath::parse(const std::string& text) {
    const size_t colon = text.find(':');
    // A single letter is a drive of Windows.
    if (colon == std::string::npos || colon == 1 || !isHostName(text.substr(0, colon)) ||
        text.substr(colon).starts_with("://")) {
        return std::nullopt;
    }
    const fs::path given = text.substr(colon + 1);
    const fs::path path = (!given.empty() && *given.begin() == "~" ? given : "~" / given).lexically_normal();
    if (!path.is_absolute() && *path.begin() != "~") {
        throw InputError("{} leads out of the home folder; give the whole path, from /", text);
    }
    return RemotePath{text.substr(0, colon), path};
}

std::optional<RemotePath> RemotePath::behind(const fs::path& mirror) {
    if (!mirror.is_absolute() || std::find(mirror.begin(), mirror.end(), kMirrorsName) == mirror.end()) {
        return std::nullopt;
    }
    const fs::path inside = mirror.lexically_normal().lexically_relative(mirrorsFolder());
    if (inside.empty() || !isHostName(inside.begin()->native())) {
        return std::nullopt;
    }
    RemotePath remote{*inside.begin()};
    for (auto part = std::next(inside.begin()); part != inside.end(); ++part) {
        remote.path /= *part;
    }
    if (remote.path.empty() || *remote.path.begin() != "~") {
        remote.path = "/" / remote.path;
    } else if (remote.path == "~") {
        remote.path /= "";  // Alone, it would name a folder called ~.
    }
    return remote;
}

fs::path RemotePath::mirror() const {
    // A zero byte would end the name early for the system, after `..` has been resolved here.
    const fs::path named = path.c_str();
    const fs::path whole = mirrorsFolder() / host / ("/" / named).lexically_normal().relative_path();
    return whole.has_filename() ? whole : whole.parent_path();
}

std::string shownPath(const fs::path& path) {
    const std::optional<RemotePath> remote = RemotePath::behind(path);
    return remote ? remote->host + ':' + remote->path.native() : path.native();
}

}  // namespace wavtune
