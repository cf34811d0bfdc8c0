#pragma once

#include "core/base/files.h"
#include "core/eval/transcript/timed_transcript.h"

// ELAN's protocol for a local recogniser, by the AVATecH interface specification. ELAN starts the command
// that a `.cmdi` file names, in that file's folder, and writes the parameters to its standard input.
namespace wavtune::eval {

inline constexpr const char* kRecogniserFile = "recognizer.cmdi";

/// The content of that file. `name` tells this model from others in ELAN's list.
std::string describeRecogniser(const std::string& name);

struct RecogniserCall {
    /// From ELAN's parameters. Throws InputError.
    explicit RecogniserCall(const std::string& parameters);

    fs::path recording;
    std::vector<Utterance> segments;  ///< to fill; none if the recording is to be cut at its pauses
    fs::path output;
};

/// A tier as ELAN reads it back.
std::string spellRecognisedTier(std::span<const Utterance> utterances);

}  // namespace wavtune::eval
