#pragma once

#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/eval/transcript/timed_transcript.h"

// ELAN and TextGrid files in which someone has marked the utterances, and left them empty.
namespace wavtune::eval {

bool isSegmentedFileName(const fs::path& file);

/// The recording that it links, or else the one beside it that has its name. Throws InputError if there is
/// none.
fs::path recordingOfSegments(const fs::path& file);

/// The empty segments, without words, less any that overlap an earlier one. Throws InputError if there are
/// none.
std::vector<Utterance> readSegments(const fs::path& file);

/// The content of `transcript.segmentedIn`, with the transcript's text in those segments.
std::string fillSegments(const TimedTranscript& transcript);
/// See uncheckedMarksOf.
std::string marksOfFilling(const TimedTranscript& transcript);

}  // namespace wavtune::eval
