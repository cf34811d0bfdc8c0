#pragma once

#include "core/eval/decoding/decoder.h"

namespace wavtune::eval {

/// Starts a CTC prefix beam search. It scores and prunes as pyctcdecode does, so weights that were tuned for
/// one work for the other. The arguments must outlive the result.
std::unique_ptr<Reading> beginBeamSearch(const speech::Vocabulary& vocabulary, const Lexicon& lexicon,
                                         const BeamSettings& settings);

}  // namespace wavtune::eval
