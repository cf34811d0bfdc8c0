#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/json.h"
#include "core/eval/transcript/timed_transcript.h"

namespace wavtune::eval {

struct TranscriptFormat {
    std::string_view name;  ///< for `--output_format`
    std::string_view extension;
    std::string (*spell)(const TimedTranscript&);
    /// The marks of the unchecked lines, if they go in a file beside it; null if they go in the transcript.
    std::string (*marksBeside)(const TimedTranscript&) = nullptr;

    /// Writes atomically, and makes the folder if need be. Utterances without words are left out.
    void save(const fs::path& file, const TimedTranscript& transcript) const;
};

/// Parses names joined by commas, in any case. Throws InputError for an unknown one.
std::vector<TranscriptFormat> transcriptFormatsNamed(std::string_view names);

/// The object has the keys that predictions.jsonl uses for a hypothesis, and `segments`.
Json transcriptAsJson(const TimedTranscript& transcript);

/// A row of a JSON-lines manifest.
Json manifestRowOf(const std::string& audio, const Utterance& utterance);

/// All transcript formats round their times to this.
inline int64_t millisecondsOf(double seconds) {
    return std::llround(seconds * 1000);
}

/// The name of ELAN's property and of Praat's tier that hold the marks.
inline constexpr const char* kUncheckedName = "wavtune-unchecked";

/// A line with a mark for each utterance that is not checked; see uncheckedMarkOf.
std::string uncheckedMarksOf(std::span<const Utterance> utterances);
std::string praatString(std::string_view text);
std::string relativeMediaUrl(const fs::path& media, const fs::path& folder);

std::string spellSrt(const TimedTranscript& transcript);
std::string spellVtt(const TimedTranscript& transcript);
std::string spellTextGrid(const TimedTranscript& transcript);
std::string marksBesideTextGrid(const TimedTranscript& transcript);
std::string spellElan(const TimedTranscript& transcript);

}  // namespace wavtune::eval
