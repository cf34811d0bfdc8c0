#include "core/data/audio_paths.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/text/unicode.h"

namespace wavtune {
namespace {

constexpr std::array<std::string_view, 10> kAudioExtensions = {".flac", ".wav",  ".mp3", ".ogg", ".opus",
                                                               ".sph",  ".aiff", ".aif", ".au",  ".m4a"};

std::optional<fs::path> findNearListing(const fs::path& name, const fs::path& listing) {
    const auto isThere = [](const fs::path& path) {
        std::error_code unreadable;
        return fs::is_regular_file(path, unreadable);
    };
    if (name.is_absolute()) {
        return isThere(name) ? std::optional(name) : std::nullopt;
    }
    fs::path folder = listing.parent_path();
    for (const char* below : {"", "clips", "wavs"}) {
        if (isThere(folder / below / name)) {
            return folder / below / name;
        }
    }
    while (folder.has_relative_path()) {
        folder = folder.parent_path();
        if (isThere(folder / name)) {
            return folder / name;
        }
    }
    return std::nullopt;
}

}  // namespace

bool mentionsAudioFile(std::string_view text) {
    const std::string lower = lowerCased(text);
    return std::ranges::any_of(kAudioExtensions, [&lower](std::string_view extension) {
        const size_t found = lower.rfind(extension);
        return found != std::string::npos &&
               std::isalnum(static_cast<unsigned char>(lower[found + extension.size()])) == 0;
    });
}

std::optional<fs::path> locateAudio(const std::string& written, const fs::path& listing) {
    std::string name = written;
    std::ranges::replace(name, '\\', '/');
    std::optional<fs::path> found = findNearListing(name, listing);
    if (!found && name != written) {
        found = findNearListing(written, listing);
    }
    if (!found && !mentionsAudioFile(name)) {
        for (const std::string_view extension : kAudioExtensions) {
            found = found ? found : findNearListing(name + std::string(extension), listing);
        }
    }
    if (!found) {
        return std::nullopt;
    }
    // Only the file system knows where ".." leads from a linked folder.
    const bool climbs = name.find("..") != std::string::npos;
    return climbs ? fs::canonical(found->parent_path()) / found->filename() : found->lexically_normal();
}

}  // namespace wavtune
