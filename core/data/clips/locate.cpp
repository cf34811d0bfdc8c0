#include "core/data/clips/locate.h"

#include <algorithm>
#include <climits>
#include <map>

#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/base/moved_files.h"
#include "core/base/parallel.h"
#include "core/base/stop_signal.h"
#include "core/data/clips/audio_fingerprint.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::data {
namespace {

/// The candidate whose path ends most like `old`. With `mustBeClear`, a tie gives none.
fs::path likeliestPlace(const fs::path& old, const std::vector<fs::path>& candidates, bool mustBeClear) {
    const auto commonEnd = [&old](const fs::path& path) {
        const std::string& one = old.native();
        const std::string& other = path.native();
        return std::count(one.rbegin(),
                          std::mismatch(one.rbegin(), one.rend(), other.rbegin(), other.rend()).first, '/');
    };
    const auto best = std::ranges::max_element(candidates, {}, commonEnd);
    const bool isUnclear = best == candidates.end() ||
                           (mustBeClear && std::ranges::count(candidates, commonEnd(*best), commonEnd) > 1);
    return isUnclear ? fs::path() : *best;
}

}  // namespace

std::string contentKeyOf(const std::string& audio) {
    constexpr int64_t kKeyBlocks = 8;
    const uint64_t hash = hashOfRecording(speech::fileBehind(audio), kKeyBlocks);
    return hash == 0 ? "" : fmt::format("{:016x}", hash);
}

Located locateAudio(const std::vector<KnownAudio>& recordings, const fs::path& folder, Reporter& reporter) {
    if (!fs::is_directory(folder)) {
        throw InputError("{} is not a folder; name the one that the recordings are in now", folder.string());
    }
    const MovedFiles moved;
    std::map<fs::path, std::string> missing;
    for (const KnownAudio& known : recordings) {
        if (const fs::path file = speech::fileBehind(known.audio); !fs::exists(moved.current(file))) {
            missing[file] = std::max(missing[file], known.hash);
        }
    }
    std::vector<fs::path> files;
    walkFolders(fs::canonical(folder), INT_MAX, [&](const FolderNames& names) {
        for (const std::string& name : names.files) {
            files.push_back(names.path / name);
        }
        reporter.progress({"Looking for the recordings", std::ssize(files), 0, "files"});
        return missing.empty() ? Walk::Stop : Walk::Deeper;
    });
    std::vector<std::string> keys(files.size());
    forEachIndex(files.size(), [&](size_t index) {
        throwIfStopped();
        keys[index] = contentKeyOf(files[index]);
    });
    std::map<std::string, std::vector<fs::path>> byContent;
    std::map<std::string, std::vector<fs::path>> byName;
    for (size_t index = 0; index < files.size(); ++index) {
        byContent[keys[index]].push_back(files[index]);
        byName[files[index].filename()].push_back(files[index]);
    }
    std::vector<std::pair<fs::path, fs::path>> moves;
    for (const auto& [old, hash] : missing) {
        if (const fs::path place =
                likeliestPlace(old, hash.empty() ? byName[old.filename()] : byContent[hash], hash.empty());
            !place.empty()) {
            moves.emplace_back(old, place);
        }
    }
    MovedFiles::remember(moves);
    return {std::ssize(missing), std::ssize(moves)};
}

}  // namespace wavtune::data
