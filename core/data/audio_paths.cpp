#include "core/data/audio_paths.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <span>

#include "core/audio/audio_address.h"
#include "core/text/unicode.h"

namespace wavtune {
namespace {

constexpr std::array<std::string_view, 22> kAudioExtensions = {
    ".flac", ".wav", ".mp3", ".ogg", ".opus", ".sph", ".aiff", ".aif", ".au",  ".m4a", ".aac",
    ".webm", ".mp4", ".mka", ".mkv", ".mov",  ".3gp", ".amr",  ".wma", ".caf", ".oga", ".w64"};

/// The file at `path`, or else at that path with one of `extensions`.
std::optional<fs::path> fileAt(const fs::path& path, std::span<const std::string_view> extensions) {
    std::error_code unreadable;
    if (fs::is_regular_file(path, unreadable)) {
        return path;
    }
    for (const std::string_view extension : extensions) {
        if (fs::path longer = fs::path(path) += extension; fs::is_regular_file(longer, unreadable)) {
            return longer;
        }
    }
    return std::nullopt;
}

/// The nearest place wins, so that a stray file far above cannot stand in for a recording beside the listing.
std::optional<fs::path> findNearListing(const fs::path& name, const fs::path& listing) {
    const auto extensions =
        std::span(kAudioExtensions).first(mentionsAudioFile(name.native()) ? 0 : kAudioExtensions.size());
    if (name.is_absolute()) {
        return fileAt(name, extensions);
    }
    fs::path folder = listing.parent_path();
    for (const char* below : {"", "clips", "wavs"}) {
        if (auto found = fileAt(folder / below / name, extensions)) {
            return found;
        }
    }
    while (folder.has_relative_path()) {
        folder = folder.parent_path();
        if (auto found = fileAt(folder / name, extensions)) {
            return found;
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
    if (const AudioAddress address = splitAudioAddress(written); !address.suffix.empty()) {
        std::optional<fs::path> file = locateAudio(address.file, listing);
        return file ? *file += address.suffix : file;
    }
    std::string name = written;
    std::ranges::replace(name, '\\', '/');
    std::optional<fs::path> found = findNearListing(name, listing);
    if (!found && name != written) {
        found = findNearListing(written, listing);
    }
    if (!found) {
        return std::nullopt;
    }
    // Only the file system knows where ".." leads from a linked folder.
    const bool climbs = name.find("..") != std::string::npos;
    return climbs ? fs::canonical(found->parent_path()) / found->filename() : found->lexically_normal();
}

}  // namespace wavtune
