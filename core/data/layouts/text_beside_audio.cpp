// Recordings that each have their transcript in a text file of the same name: 001.wav and 001.txt or 001.lab.

#include <algorithm>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/base/wording.h"
#include "core/data/audio_paths.h"
#include "core/data/layouts/layout.h"
#include "core/data/text_file.h"
#include "core/text/unicode.h"

namespace wavtune {
namespace {

constexpr int kMaxRecordingDepth = 3;

struct Recording {
    fs::path audio;
    fs::path transcript;  ///< empty if it has none
};

void findRecordings(const fs::path& folder, int depth, std::set<fs::path>& visited,
                    std::vector<Recording>& recordings) {
    if (depth > kMaxRecordingDepth || !visited.insert(fs::canonical(folder)).second) {
        return;
    }
    throwIfStopped();
    std::map<fs::path, Recording> byStem;
    std::set<fs::path> withOffsets;
    for (const fs::directory_entry& entry : visibleEntries(folder)) {
        const fs::path& path = entry.path();
        const std::string extension = lowerCased(path.extension().native());
        if (entry.is_directory()) {
            findRecordings(path, depth + 1, visited, recordings);
        } else if (extension == ".txt" || extension == ".lab") {
            byStem[path.stem()].transcript = path;
        } else if (extension == ".phn") {
            withOffsets.insert(path.stem());  // TIMIT, whose .txt starts with sample numbers
        } else if (mentionsAudioFile(extension)) {
            byStem[path.stem()].audio = path;
        }
    }
    for (auto& [stem, recording] : byStem) {
        if (!recording.audio.empty() && !withOffsets.contains(stem)) {
            recordings.push_back(std::move(recording));
        }
    }
}

std::vector<Recording> recordingsIn(const fs::path& folder) {
    std::set<fs::path> visited;  // Links may lead in a circle.
    std::vector<Recording> recordings;
    findRecordings(folder, 0, visited, recordings);
    return recordings;
}

Clip clipOfRecording(const Recording& recording, const fs::path& root, Reporter& reporter) {
    if (recording.transcript.empty()) {
        throw InputError("it has no transcript; write what is said in {}.txt beside it",
                         recording.audio.stem().string());
    }
    std::string text(trimmed(readTextFile(recording.transcript, reporter)));
    std::ranges::replace(text, '\n', ' ');
    const fs::path below = recording.audio.lexically_relative(root).parent_path();
    return {.audio = recording.audio,
            .text = std::move(text),
            .speaker = below.empty() ? "" : composed(below.begin()->native()),
            .file = recording.transcript,
            .row = 1};
}

class TextBesideAudioLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        const bool hasPair = std::ranges::any_of(
            recordingsIn(path), [](const Recording& recording) { return !recording.transcript.empty(); });
        if (!hasPair) {
            return {};
        }
        std::vector<Listing> splits;
        for (const fs::directory_entry& entry : visibleEntries(path)) {
            const std::string name = standardSplitName(entry.path().filename().native());
            if (entry.is_directory() && (name == "train" || name == "validation" || name == "test")) {
                splits.push_back({entry.path(), name});
            }
        }
        return std::ranges::count(splits, "train", &Listing::split) > 0 ? splits
                                                                        : std::vector<Listing>{{path}};
    }

    Dataset read(const fs::path& folder, const DataSource& /*source*/, Reporter& reporter) const override {
        Dataset rows{.layout = "Recordings with text files"};
        const std::vector<Recording> recordings = recordingsIn(folder);
        int64_t done = 0;
        for (const Recording& recording : recordings) {
            reporter.progress({"Reading transcripts", ++done, std::ssize(recordings), "clips"});
            try {
                rows.clips.push_back(clipOfRecording(recording, folder, reporter));
            } catch (const InputError& error) {
                rows.problems.push_back({recording.audio, 0, printable(error.what())});
            }
        }
        return rows;
    }
};

}  // namespace

const Layout& textBesideAudioLayout() {
    static const TextBesideAudioLayout kLayout;
    return kLayout;
}

}  // namespace wavtune
