#pragma once

#include <optional>

#include "core/eval/transcript/timed_transcript.h"
#include "core/speech/text/greedy_decoder.h"
#include "core/speech/text/vocabulary.h"

namespace wavtune::eval {

/// An untimed transcript, word by word.
struct Script {
    struct Token {
        std::string written;  ///< with any punctuation that stands alone beside it
        std::string spoken;   ///< normalised for the model; "well-known" becomes two words
        bool endsLine = false;
    };

    std::vector<Token> tokens;

    Script(std::string_view text, const speech::Vocabulary& vocabulary);
};

struct CutClip {
    Utterance utterance;  ///< in the script's own spelling
    std::string heard;
    double cer = 0;     ///< the CER of the model's hypothesis against the script
    std::string doubt;  ///< why a person should check it before training; else empty
};

struct HeardRecording {
    speech::FrameSource frames;
    std::span<const speech::Word> words;
    double seconds = 0;
};

/// Finds the script's words in the recording, and cuts it in the pauses at the script's line ends, and
/// wherever else it must for no clip to last over `longestSeconds`. Speech that the script lacks is left out.
/// Empty if the recording is too short for the script.
std::optional<std::vector<CutClip>> cutIntoClips(const Script& script, const HeardRecording& recording,
                                                 const speech::Vocabulary& vocabulary, double longestSeconds);

/// The median is used so that a few bad clips do not affect the result.
double medianCer(const std::vector<CutClip>& clips);

}  // namespace wavtune::eval
