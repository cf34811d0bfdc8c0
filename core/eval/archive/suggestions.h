#pragma once

#include "core/eval/archive/archive.h"

namespace wavtune::eval {

/// An utterance that is worth checking.
struct Suggestion {
    Recording recording;
    Utterance utterance;
};

/// Up to 200 unchecked utterances, the most useful first. Each is the one that adds the most sequences of
/// letters per second to those of the checked lines and the suggestions before it. A speaker or a recording
/// counts less each time that it is taken.
std::vector<Suggestion> suggestWhatToCheck(const Archive& archive, Reporter& reporter);

}  // namespace wavtune::eval
