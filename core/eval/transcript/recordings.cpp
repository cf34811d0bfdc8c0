#include "core/eval/transcript/recordings.h"

#include <algorithm>
#include <climits>
#include <map>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/parallel.h"
#include "core/base/stop_signal.h"
#include "core/data/clips/locate.h"
#include "core/data/layouts/layout.h"
#include "core/eval/transcript/segmented_files.h"
#include "core/speech/audio/audio.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::eval {
namespace {

Recording recordingAt(const fs::path& file, fs::path name, std::optional<int64_t> channel) {
    const speech::AudioInfo info = speech::probeAudio(file);
    const std::string address = speech::withChannel(file, info.channels, channel);
    return {address, std::move(name.replace_extension()),
            channel > info.channels ? speech::probeAudio(address).seconds : info.seconds,
            data::contentKeyOf(file)};
}

/// The recording's name with more and more of its path, and at last with a number.
fs::path nameOfLevel(const Recording& recording, size_t level) {
    const fs::path file = fs::absolute(recording.file).lexically_normal().relative_path();
    const std::vector<fs::path> parts(file.begin(), file.end());
    if (level / 2 > parts.size()) {
        return fmt::format("{}-{}", recording.name.native(), level - 2 * parts.size());
    }
    const size_t own = std::distance(recording.name.begin(), recording.name.end());
    fs::path name;
    for (size_t index = parts.size() - std::min(parts.size(), own + level / 2); index < parts.size();
         ++index) {
        name /= parts[index];
    }
    return level == 0 ? recording.name : level % 2 == 0 ? name.replace_extension() : name;
}

/// Goes by the files' content, since recorders invent extensions.
void addRecordingsIn(const fs::path& folder, std::optional<int64_t> channel, FoundRecordings& found,
                     Reporter& reporter) {
    std::vector<fs::path> files;
    walkFolders(folder, INT_MAX, [&files](const FolderNames& names) {
        for (const std::string& name : names.files) {
            files.push_back(names.path / name);
        }
        return Walk::Deeper;
    });
    std::ranges::sort(files);
    const size_t before = found.recordings.size();
    std::vector<fs::path> others;
    std::vector<Recording> recordings(files.size());
    std::vector<std::string> failures(files.size());
    constexpr size_t kFilesPerReport = 500;
    for (size_t first = 0; first < files.size(); first += kFilesPerReport) {
        throwIfStopped();
        const size_t count = std::min(kFilesPerReport, files.size() - first);
        forEachIndex(count, [&](size_t place) {
            const fs::path& file = files[first + place];
            try {
                recordings[first + place] = recordingAt(file, file.lexically_relative(folder), channel);
            } catch (const InputError& error) {
                failures[first + place] = error.what();
            }
        });
        reporter.progress(
            {"Reading audio headers", static_cast<int64_t>(first + count), std::ssize(files), "files"});
    }
    for (size_t index = 0; index < files.size(); ++index) {
        if (failures[index].empty()) {
            found.recordings.push_back(std::move(recordings[index]));
        } else if (data::isAudioName(files[index].native())) {
            reporter.warning(failures[index]);
            ++found.unreadable;
        } else {
            others.push_back(files[index]);
        }
    }
    if (!others.empty()) {
        reporter.info(fmt::format("Passing over {} without sound, such as {}.",
                                  countOf(std::ssize(others), "file"), printable(others.front().native())));
    }
    if (found.recordings.size() == before) {
        throw InputError("{} holds no audio that can be read; name a recording, or another folder",
                         printable(folder.native()));
    }
    found.hasFolders = true;
}

}  // namespace

FoundRecordings findRecordings(const std::vector<std::string>& paths, std::optional<int64_t> channel,
                               Reporter& reporter) {
    FoundRecordings found;
    for (const fs::path path : paths) {
        if (std::error_code absent; fs::is_directory(path, absent)) {
            addRecordingsIn(path, channel, found, reporter);
        } else if (isSegmentedFileName(path)) {
            readSegments(path);  // A file without any is refused before the model is loaded.
            found.recordings.emplace_back(recordingAt(recordingOfSegments(path), path.filename(), channel))
                .segmentedIn = fs::absolute(path);
        } else {
            found.recordings.push_back(recordingAt(path, path.filename(), channel));
        }
    }
    std::vector<Recording*> all(found.recordings.size());
    std::ranges::transform(found.recordings, all.begin(), [](Recording& recording) { return &recording; });
    nameDistinctly(all, {});
    return found;
}

void nameDistinctly(const std::vector<Recording*>& recordings, std::set<fs::path> taken) {
    std::vector<Recording*> left = recordings;
    for (size_t level = 0; !left.empty(); ++level) {
        // The files that would have each name. A file that is named twice can be told apart only by a number.
        std::map<std::string, std::set<std::string>> claims;
        for (const Recording* recording : left) {
            claims[nameOfLevel(*recording, level)].insert(fs::absolute(recording->file).lexically_normal());
        }
        std::erase_if(left, [&](Recording* recording) {
            const fs::path name = nameOfLevel(*recording, level);
            const bool isClear = claims[name].size() == 1 && taken.insert(name).second;
            recording->name = isClear ? name : recording->name;
            return isClear;
        });
    }
}

}  // namespace wavtune::eval
