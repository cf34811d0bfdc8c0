#pragma once

#include <map>

#include "core/eval/transcript/timed_transcript.h"

namespace wavtune::eval {

/// A transcript that was made in the window. Each has a folder of its own, and none is ever replaced.
struct TranscriptEntry {
    std::string audio;
    double duration = 0;
    std::string model;
    double time = 0;  ///< Unix seconds
    fs::path folder;  ///< not stored

    static void fields(auto& self, auto visit) {
        visit("audio_filepath", self.audio);
        visit("duration", self.duration);
        visit("model", self.model);
        visit("time", self.time);
    }
};

/// By the utterance's index, the text that a person typed.
using TypedCorrections = std::map<int64_t, std::string>;

struct KeptTranscript {
    TranscriptEntry entry;
    std::vector<Utterance> heard;
    TypedCorrections corrections;

    Utterance utterance(int64_t index) const;
    bool isCorrected(int64_t index) const;
    TimedTranscript corrected() const;
};

/// Where the window keeps transcripts, and what its microphone records.
fs::path transcriptsFolder();
fs::path recordingsFolder();

/// The newest first. One that cannot be read is left out, and left alone.
std::vector<TranscriptEntry> listTranscripts(const fs::path& store);

KeptTranscript keepTranscript(const fs::path& store, const TimedTranscript& transcript,
                              const std::string& model);

/// Throws InputError if it is damaged, or from a newer wavtune.
KeptTranscript loadTranscript(const fs::path& folder);

/// Appends to the folder's log and flushes it to disk. The last row for an utterance wins, so neither a crash
/// nor a second window can lose an earlier correction.
void saveCorrections(const fs::path& folder, const TypedCorrections& corrections);

}  // namespace wavtune::eval
