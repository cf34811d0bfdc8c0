#include "core/eval/transcript/recordings.h"

#include <algorithm>
#include <climits>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/stop_signal.h"
#include "core/data/layouts/layout.h"
#include "core/speech/audio/audio.h"

namespace wavtune::eval {
namespace {

void addRecordingsIn(const fs::path& folder, FoundRecordings& found, Reporter& reporter) {
    std::vector<fs::path> files;
    walkFolders(folder, INT_MAX, [&files](const FolderNames& names) {
        for (const std::string& name : names.files) {
            if (data::isAudioName(name)) {
                files.push_back(names.path / name);
            }
        }
        return Walk::Deeper;
    });
    std::ranges::sort(files);
    const size_t before = found.recordings.size();
    for (int64_t done = 0; const fs::path& file : files) {
        throwIfStopped();
        try {
            found.recordings.push_back(
                {file, file.lexically_relative(folder), speech::probeAudio(file).seconds});
        } catch (const InputError& error) {
            reporter.warning(error.what());
            ++found.unreadable;
        }
        reporter.progress({"Reading audio headers", ++done, std::ssize(files), "files"});
    }
    if (found.recordings.size() == before) {
        throw InputError("{} holds no audio that can be read; name a recording, or another folder",
                         printable(folder.native()));
    }
    found.hasFolders = true;
}

}  // namespace

FoundRecordings findRecordings(const std::vector<std::string>& paths, Reporter& reporter) {
    FoundRecordings found;
    for (const fs::path path : paths) {
        if (std::error_code absent; fs::is_directory(path, absent)) {
            addRecordingsIn(path, found, reporter);
        } else {
            found.recordings.push_back({path, path.filename(), speech::probeAudio(path).seconds});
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
