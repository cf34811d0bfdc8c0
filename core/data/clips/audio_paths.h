#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/data/clips/clip.h"

namespace wavtune {

/// Whether the text holds something like "name.wav".
bool mentionsAudioFile(std::string_view text);

struct AudioFile {
    std::string path;  ///< absolute; with the suffix of an address, if it was given one
    int64_t bytes = 0;
    int64_t modified = 0;      ///< nanoseconds
    bool isElsewhere = false;  ///< found only by allowing for a move, or for letter case
};

/// Finds the files that listings mean. A path is absolute, or relative to its listing, to a folder such as
/// `clips` beside that, or to a folder above it. It may be a Windows path or a file URL, and may lack its
/// extension. Safe in any thread.
class AudioFinder {
public:
    /// Finds paths only as they are spelled.
    AudioFinder() = default;

    /// Failing that, allows for letter case and composition, and for a corpus that has moved. Only the
    /// folders that all of a listing's paths start with are ever dropped, so two rows cannot come to mean one
    /// file.
    explicit AudioFinder(std::span<const Clip> clips);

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
    std::recursive_mutex mutex_;
    std::map<std::string, std::shared_ptr<const Folders>> folders_;
    std::map<fs::path, FoldedNames> namesOnDisk_;
};

/// One file, as it is spelled. Empty if there is none.
std::optional<fs::path> locateAudio(const std::string& written, const fs::path& listing);

/// "a b" for a URL's "a%20b".
std::string withoutPercentCodes(std::string_view url);

}  // namespace wavtune
