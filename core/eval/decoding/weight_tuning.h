#pragma once

#include "core/eval/decoding/decoder.h"
#include "core/eval/logits/stored_logits.h"
#include "core/speech/scoring/error_rate.h"
#include "core/train/run/ranking.h"

namespace wavtune::eval {

/// Held-out clips, given by their indices in the stored logits.
struct TuningClips {
    const StoredLogits& logits;
    std::vector<int64_t> indices;
    std::vector<std::string> references;
};

struct DecodingErrors {
    speech::EditCounts words;
    speech::EditCounts characters;

    train::ModelRank rank() const { return train::rankOf({.wer = words.rate(), .cer = characters.rate()}); }
};

/// Decodes on all cores.
DecodingErrors countDecodingErrors(const Decoder& decoder, const TuningClips& clips);

struct TunedWeights {
    BeamSettings settings;
    DecodingErrors errors;
    DecodingErrors errorsAtStart;
    int64_t trials = 0;
};

/// Searches for the weights with the fewest errors. From `start`, it sweeps one weight at a time, then takes
/// small steps until none helps. Weights that `asked` sets stay as they are.
TunedWeights tuneWeights(const std::shared_ptr<const Lexicon>& lexicon, const BeamSettings& start,
                         const config::DecodingSettings& asked, const TuningClips& clips, Reporter& reporter);

}  // namespace wavtune::eval
