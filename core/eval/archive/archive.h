#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/eval/archive/draft.h"
#include "core/eval/transcript/transcript_edits.h"

namespace wavtune::eval {

/// A recording with all that is known of it.
struct OpenRecording {
    Recording recording;
    Draft draft;  ///< empty if it is not transcribed
    speech::Vocabulary vocabulary;
    TimedTranscript transcript;  ///< the draft, with people's edits
};

struct RecordingStatus {
    Recording recording;
    bool isMissing = false;
    std::optional<fs::file_time_type> draftTime;  ///< empty if it is not transcribed
    double checkedSeconds = 0;

    bool operator==(const RecordingStatus&) const = default;
};

/// The output folder of a transcription: a list of recordings, a model's draft of each, and people's edits.
/// Several processes may use it at once. docs/formats.md describes its files.
class Archive {
public:
    explicit Archive(fs::path root) : root_(std::move(root)) {}

    const fs::path& root() const { return root_; }
    fs::path listFile() const { return root_ / "recordings.json"; }
    fs::path draftsFolder() const { return root_ / ".drafts"; }
    bool exists() const { return fs::exists(listFile()) && fs::exists(lockFile()); }
    fs::path lockFile() const { return root_ / "recordings.json.lock"; }

    /// With the paths at which they are now.
    std::vector<Recording> recordings() const;
    std::vector<RecordingStatus> survey() const;
    /// Returns them as they are listed. One that is there already keeps its id and name, also if it has
    /// moved.
    std::vector<Recording> add(std::vector<Recording> found) const;
    /// Its edits stay, and come back with it.
    void remove(const Recording& recording) const;

    std::optional<Draft> draftOf(const Recording& recording) const;
    void save(const Recording& recording, const Draft& draft) const;
    /// Returns the key for Draft::vocabulary.
    std::string keep(const speech::Vocabulary& vocabulary) const;

    OpenRecording open(const Recording& recording) const;
    TimedTranscript transcriptOf(const Recording& recording, std::vector<Utterance> drafted) const;
    bool isEdited(const Recording& recording) const { return fs::exists(editsFile(recording)); }
    /// The lines with text that a person has written or checked. It reads no draft.
    std::vector<Utterance> checkedLinesOf(const Recording& recording) const;
    /// Appends to the recording's log, and flushes that to disk.
    void save(const Recording& recording, const std::vector<TranscriptEdit>& edits) const;

private:
    fs::path draftFile(const Recording& recording) const { return draftsFolder() / (recording.id + ".cbor"); }
    fs::path editsFolder() const;
    fs::path editsFile(const Recording& recording) const { return editsFolder() / (recording.id + ".jsonl"); }

    fs::path root_;
};

/// Where the window's microphone records to.
fs::path recordingsFolder();

/// The archive that the window starts with. It takes in the transcripts that release 0.1.0 kept, once each.
Archive openOwnArchive();

}  // namespace wavtune::eval
