// Recordings that each have their transcript in a text file of the same name: 001.wav and 001.txt or 001.lab.

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/data/layouts/layout.h"

namespace wavtune::data {
namespace {

constexpr int kMaxRecordingDepth = 3;

struct TranscribedAudio {
    fs::path audio;
    fs::path transcript;  ///< empty if it has none
};

std::vector<TranscribedAudio> recordingsIn(const FolderNames& folder) {
    std::map<std::string, TranscribedAudio> byStem;
    for (const std::string& name : folder.files) {
        const std::string extension = extensionOf(name);
        const std::string stem = name.substr(0, name.size() - extension.size());
        if (extension == ".txt" || extension == ".lab") {
            byStem[stem].transcript = folder.path / name;
        } else if (isAudioName(extension)) {
            byStem[stem].audio = folder.path / name;
        }
    }
    std::vector<TranscribedAudio> recordings;
    for (auto& [stem, recording] : byStem) {
        if (!recording.audio.empty()) {
            recordings.push_back(std::move(recording));
        }
    }
    return recordings;
}

Clip clipOfRecording(const TranscribedAudio& recording, const fs::path& root, const DataSource& source,
                     Reporter& reporter) {
    if (recording.transcript.empty()) {
        throw InputError("it has no transcript; write what is said in {}.txt beside it",
                         recording.audio.stem().string());
    }
    std::string text(trimmed(readListingText(recording.transcript, source, reporter)));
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
        bool hasPair = false;
        walkFolders(path, kMaxRecordingDepth, [&hasPair](const FolderNames& folder) {
            hasPair = std::ranges::any_of(recordingsIn(folder), [](const TranscribedAudio& recording) {
                return !recording.transcript.empty();
            });
            return hasPair ? Walk::Stop : Walk::Deeper;
        });
        return hasPair ? splitFoldersOf(path) : std::vector<Listing>();
    }

    Dataset read(const fs::path& root, const DataSource& source, Reporter& reporter) const override {
        std::vector<TranscribedAudio> recordings;
        walkFolders(root, kMaxRecordingDepth, [&recordings](const FolderNames& folder) {
            std::ranges::move(recordingsIn(folder), std::back_inserter(recordings));
            return Walk::Deeper;
        });
        Dataset rows{.layout = "Recordings with text files"};
        int64_t done = 0;
        for (const TranscribedAudio& recording : recordings) {
            reporter.progress({"Reading transcripts", ++done, std::ssize(recordings), "clips"});
            try {
                rows.clips.push_back(clipOfRecording(recording, root, source, reporter));
            } catch (const EncodingError&) {
                throw;  // One option mends every such file, so none is set aside.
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

}  // namespace wavtune::data
