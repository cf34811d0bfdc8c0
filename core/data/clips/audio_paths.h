#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/data/clips/clip.h"

namespace wavtune::data {

/// Whether the text holds something like "name.wav".
bool mentionsAudioFile(std::string_view text);

/// Equal for names that differ only in case or in Unicode composition.
std::string foldedFileName(std::string_view name);

struct AudioFile {
    std::string path;  ///< absolute; keeps the suffix of an AudioAddress
    int64_t bytes = 0;
    int64_t modified = 0;      ///< nanoseconds
    bool isElsewhere = false;  ///< found only by allowing for a move, or for letter case
};

/// Resolves the audio paths in manifests. A path is absolute, or relative to its manifest, to a folder such
/// as `clips` beside that, or to a folder above it. It may be a Windows path or a file URL, and may lack its
/// extension. Thread-safe.
class AudioFinder {
public:
    /// Finds paths only as they are spelled.
    AudioFinder() = default;

    /// Also tolerates differences in case and Unicode composition, and a corpus that has moved. Only the
    /// folders that all of a listing's paths start with are dropped, so two rows never resolve to one file.
    /// Names that are not UTF-8 are read in `encoding`, if one is given.
    explicit AudioFinder(std::span<const Clip> clips, std::string encoding = {});

    /// `listing` is an absolute path.
    std::optional<AudioFile> find(const std::string& written, const std::string& listing);

private:
    using Folders = std::vector<std::string>;  ///< nearest first, each with a final slash
    using FoldedNames = std::map<std::string, std::string>;

    std::optional<AudioFile> findFile(const std::string& path, const std::string& listing, bool leniently);
    std::shared_ptr<const Folders> foldersFor(const std::string& folder, const std::string& listing,
                                              bool leniently);
    void addFolders(const fs::path& folder, const fs::path& listing, bool leniently, Folders& folders);
    std::string spellingOnDisk(const fs::path& folder, const std::string& name);

    std::map<std::pair<std::string, bool>, std::string> sharedFolders_;  ///< by listing, and whether absolute
    std::string encoding_;
    std::recursive_mutex mutex_;
    std::map<std::string, std::shared_ptr<const Folders>> folders_;
    std::map<fs::path, FoldedNames> namesOnDisk_;
};

/// Resolves one path exactly as it is spelled. Empty if there is no such file.
std::optional<fs::path> locateAudio(const std::string& written, const fs::path& listing);

/// Decodes a URL's "a%20b" to "a b".
std::string withoutPercentCodes(std::string_view url);

}  // namespace wavtune::data
