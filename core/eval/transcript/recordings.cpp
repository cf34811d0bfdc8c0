#include "core/eval/transcript/recordings.h"

#include <algorithm>
#include <climits>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/stop_signal.h"
#include "core/data/layouts/layout.h"
#include "core/speech/audio/audio.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::eval {
namespace {

Recording recordingAt(const fs::path& file, fs::path name, std::optional<int64_t> channel) {
    const speech::AudioInfo info = speech::probeAudio(file);
    const std::string address = speech::withChannel(file, info.channels, channel);
    return {address, std::move(name),
            channel > info.channels ? speech::probeAudio(address).seconds : info.seconds};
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
    for (int64_t done = 0; const fs::path& file : files) {
        throwIfStopped();
        try {
            found.recordings.push_back(recordingAt(file, file.lexically_relative(folder), channel));
        } catch (const InputError& error) {
            if (data::isAudioName(file.native())) {
                reporter.warning(error.what());
                ++found.unreadable;
            } else {
                others.push_back(file);
            }
        }
        reporter.progress({"Reading audio headers", ++done, std::ssize(files), "files"});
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
        } else {
            found.recordings.push_back(recordingAt(path, path.filename(), channel));
        }
    }
    std::set<fs::path> taken;
    for (Recording& recording : found.recordings) {
        const std::string stem = recording.name.replace_extension();
        for (int number = 2; !taken.insert(recording.name).second; ++number) {
            recording.name = fmt::format("{}-{}", stem, number);
        }
    }
    return found;
}

}  // namespace wavtune::eval
