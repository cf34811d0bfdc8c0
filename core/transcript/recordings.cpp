#include "core/transcript/recordings.h"

#include <algorithm>
#include <set>

#include "core/audio/audio.h"
#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/base/wording.h"
#include "core/data/audio_paths.h"
#include "core/data/layouts/layout.h"

namespace wavtune {
namespace {

/// `seen` ends the walk where a link leads back.
void collectAudioFiles(const fs::path& folder, std::set<fs::path>& seen, std::vector<fs::path>& files) {
    std::error_code unreadable;
    if (!seen.insert(fs::canonical(folder, unreadable)).second) {
        return;
    }
    for (const fs::directory_entry& entry : visibleEntries(folder)) {
        if (entry.is_directory(unreadable)) {
            collectAudioFiles(entry.path(), seen, files);
        } else if (mentionsAudioFile(entry.path().extension().native())) {
            files.push_back(entry.path());
        }
    }
}

void addRecordingsIn(const fs::path& folder, FoundRecordings& found, Reporter& reporter) {
    std::set<fs::path> seen;
    std::vector<fs::path> files;
    collectAudioFiles(folder, seen, files);
    const size_t before = found.recordings.size();
    for (int64_t done = 0; const fs::path& file : files) {
        throwIfStopped();
        try {
            found.recordings.push_back({file, file.lexically_relative(folder), probeAudio(file).seconds});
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
            found.recordings.push_back({path, path.filename(), probeAudio(path).seconds});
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

}  // namespace wavtune
