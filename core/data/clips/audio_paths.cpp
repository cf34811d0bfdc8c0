#include "core/data/clips/audio_paths.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include <sys/stat.h>

#include "core/base/folders.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::data {
namespace {

/// The commonest come first, as a path without an extension is tried with each.
constexpr auto kAudioExtensions = std::to_array<std::string_view>(
    {".flac", ".wav",  ".mp3",  ".ogg",  ".opus", ".sph",  ".aiff", ".aif",  ".au",  ".m4a", ".aac",  ".webm",
     ".mp4",  ".mka",  ".mkv",  ".mov",  ".3gp",  ".amr",  ".wma",  ".caf",  ".oga", ".w64", ".3g2",  ".3ga",
     ".3gpp", ".ac3",  ".aifc", ".alac", ".ape",  ".asf",  ".avi",  ".awb",  ".bwf", ".dss", ".eac3", ".flv",
     ".gsm",  ".m2ts", ".m4b",  ".m4v",  ".mp2",  ".mpeg", ".mpg",  ".mpga", ".mts", ".mxf", ".ogv",  ".rf64",
     ".shn",  ".spx",  ".ts",   ".tta",  ".vob",  ".vox",  ".wave", ".weba", ".wmv", ".wv"});
constexpr std::array kAudioFolderNames = {"", "clips", "wavs", "wav", "audio", "audios", "recordings"};
constexpr size_t kMaxCachedFolders = 4096;
constexpr size_t kMaxAudioPathBytes = 4096;

std::optional<AudioFile> regularFileAt(std::string path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
        return std::nullopt;
    }
    return AudioFile{std::move(path), status.st_size,
                     status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

/// Tries `find(name)`, and then the name with each audio extension.
std::optional<AudioFile> withAnyExtension(const std::string& name, const auto& find) {
    std::optional<AudioFile> found = find(name);
    if (!found && !mentionsAudioFile(name)) {
        for (size_t tried = 0; !found && tried < kAudioExtensions.size(); ++tried) {
            found = find(name + std::string(kAudioExtensions[tried]));
        }
    }
    return found;
}

/// Converts backslashes, and strips a URL's scheme, a drive letter or SpeechBrain's `{data_root}/`.
std::string asUnixPath(std::string_view written) {
    constexpr std::string_view kScheme = "file://";
    std::string path = written.starts_with(kScheme) ? withoutPercentCodes(written.substr(kScheme.size()))
                                                    : std::string(written);
    std::ranges::replace(path, '\\', '/');
    if (const size_t drive = path.starts_with('/') ? 2 : 1;
        path.size() > drive && path.compare(drive, 2, ":/") == 0) {
        path.erase(0, drive + 1);
    }
    if (const size_t slash = path.find('/');
        slash != std::string::npos && (path[0] == '$' || (path[0] == '{' && path[slash - 1] == '}'))) {
        path.erase(0, slash + 1);
    }
    return expandHome(path);
}

}  // namespace

bool mentionsAudioFile(std::string_view text) {
    for (size_t dot = text.rfind('.'); dot != std::string_view::npos; dot = text.substr(0, dot).rfind('.')) {
        const auto isOther = [](unsigned char byte) { return std::isalnum(byte) == 0; };
        const std::string_view word(text.begin() + dot,
                                    std::find_if(text.begin() + dot + 1, text.end(), isOther));
        if (std::ranges::count(kAudioExtensions, extensionOf(word)) > 0) {
            return true;
        }
    }
    return false;
}

std::string foldedFileName(std::string_view name) {
    return lowerCased(composed(isAscii(name) ? std::string(name) : withBytesEscaped(name)));
}

AudioFinder::AudioFinder(std::span<const Clip> clips, std::string encoding) : encoding_(std::move(encoding)) {
    auto entry = sharedFolders_.end();
    for (const Clip& clip : clips) {
        const std::string path = asUnixPath(clip.audio);
        const bool isAbsolute = path.starts_with('/');
        if (entry == sharedFolders_.end() || entry->first.second != isAbsolute ||
            clip.file != entry->first.first) {
            entry = sharedFolders_.try_emplace({clip.file.str(), isAbsolute}, path).first;
        }
        std::string& shared = entry->second;
        shared.erase(std::ranges::mismatch(shared, path).in1, shared.end());
        shared.erase(shared.rfind('/') + 1);
    }
}

std::optional<AudioFile> AudioFinder::find(const std::string& written, const std::string& listing) {
    if (written.size() > kMaxAudioPathBytes) {
        return std::nullopt;
    }
    const speech::AudioAddress address = speech::splitAudioAddress(written);
    const std::string path = asUnixPath(address.file);
    std::optional<AudioFile> found = findFile(path, listing, false);
    if (!found && path != address.file) {
        found = findFile(address.file, listing, false);
    }
    if (!found && !sharedFolders_.empty()) {
        found = findFile(path, listing, true);
    }
    if (found) {
        found->path += address.suffix;
    }
    return found;
}

std::optional<AudioFile> AudioFinder::findFile(const std::string& path, const std::string& listing,
                                               bool leniently) {
    const size_t nameStart = path.rfind('/') + 1;
    const std::shared_ptr<const Folders> folders = foldersFor(path.substr(0, nameStart), listing, leniently);
    const std::string name = path.substr(nameStart);
    for (const std::string& folder : *folders) {
        std::optional<AudioFile> found = withAnyExtension(name, [&](const std::string& spelling) {
            std::optional<AudioFile> exact = regularFileAt(folder + spelling);
            return exact || !leniently ? exact : regularFileAt(folder + spellingOnDisk(folder, spelling));
        });
        if (found) {
            found->isElsewhere = leniently;
            return found;
        }
    }
    return std::nullopt;
}

std::shared_ptr<const AudioFinder::Folders> AudioFinder::foldersFor(const std::string& folder,
                                                                    const std::string& listing,
                                                                    bool leniently) {
    const bool isAbsolute = folder.starts_with('/');
    const std::string key =
        isAbsolute && !leniently ? folder : listing + (leniently ? "\n\n" : "\n") + folder;
    const std::scoped_lock lock(mutex_);
    if (const auto known = folders_.find(key); known != folders_.end()) {
        return known->second;
    }
    Folders folders;
    addFolders(folder, listing, leniently, folders);
    const auto shared = sharedFolders_.find({listing, isAbsolute});
    if (leniently && folders.empty() && shared != sharedFolders_.end() &&
        folder.starts_with(shared->second)) {
        for (size_t slash = folder.find('/'); slash < shared->second.size();
             slash = folder.find('/', slash + 1)) {
            if (folder[slash + 1] != '/') {
                addFolders(folder.substr(slash + 1), listing, true, folders);
            }
        }
    }
    if (folders_.size() >= kMaxCachedFolders) {
        folders_.clear();
    }
    return folders_[key] = std::make_shared<const Folders>(std::move(folders));
}

// The nearest place comes first, so that a stray file far above cannot stand in for one beside the listing.
void AudioFinder::addFolders(const fs::path& folder, const fs::path& listing, bool leniently,
                             Folders& folders) {
    const auto addBelow = [&](fs::path place) {
        std::error_code unreadable;
        for (const fs::path& step : folder.relative_path()) {
            if (!fs::is_directory(place, unreadable)) {
                return;
            }
            place /= leniently && !fs::exists(place / step, unreadable)
                         ? fs::path(spellingOnDisk(place, step))
                         : step;
        }
        if (fs::is_directory(place, unreadable)) {
            // Only the file system knows where ".." leads from a linked folder.
            const bool climbs = folder.native().find("..") != std::string::npos;
            folders.push_back((climbs ? fs::canonical(place, unreadable) : place.lexically_normal()) / "");
        }
    };
    if (folder.is_absolute()) {
        addBelow("/");
        return;
    }
    fs::path above = listing.parent_path();
    for (const char* below : kAudioFolderNames) {
        addBelow(above / below);
    }
    while (above.has_relative_path()) {
        above = above.parent_path();
        addBelow(above);
    }
}

/// Returns the folder's entry that differs from `name` only in case or composition, if there is exactly one,
/// and otherwise `name`.
std::string AudioFinder::spellingOnDisk(const fs::path& folder, const std::string& name) {
    const std::scoped_lock lock(mutex_);
    const auto [entry, isNew] = namesOnDisk_.try_emplace(folder);
    FoldedNames& names = entry->second;
    std::error_code unreadable;
    for (auto file = isNew ? fs::directory_iterator(folder, unreadable) : fs::directory_iterator();
         file != fs::directory_iterator(); file.increment(unreadable)) {
        const std::string spelling = file->path().filename();
        const std::string text = encoding_.empty() || isValidUtf8(spelling)
                                     ? spelling
                                     : decodeText(spelling, encoding_).value_or(spelling);
        if (const auto [same, isOnly] = names.try_emplace(foldedFileName(text), spelling); !isOnly) {
            same->second.clear();
        }
    }
    const auto found = names.find(foldedFileName(name));
    return found == names.end() || found->second.empty() ? name : found->second;
}

std::optional<fs::path> locateAudio(const std::string& written, const fs::path& listing) {
    const std::optional<AudioFile> found = AudioFinder().find(written, listing);
    return found ? std::optional<fs::path>(found->path) : std::nullopt;
}

std::string withoutPercentCodes(std::string_view url) {
    std::string path;
    while (!url.empty()) {
        uint8_t byte = 0;
        const bool isCode = url.size() > 2 && url[0] == '%' &&
                            std::from_chars(&url[1], url.data() + 3, byte, 16).ptr == url.data() + 3 &&
                            byte != 0;
        path += isCode ? static_cast<char>(byte) : url[0];
        url.remove_prefix(isCode ? 3 : 1);
    }
    return path;
}

}  // namespace wavtune::data
