#pragma once

#include "core/eval/decoding/decoder.h"

namespace wavtune {

/// CTC prefix beam search. Its scores and pruning are pyctcdecode's, so weights that were tuned for either
/// serve the other. The arguments must outlive the result.
std::unique_ptr<Reading> beginBeamSearch(const Vocabulary& vocabulary, const Lexicon& lexicon,
                                         const BeamSettings& settings);

}  // namespace wavtune
