#pragma once

#include "core/speech/wav2vec2/layout.h"
#include "core/speech/wav2vec2/wav2vec2.h"
#include "model/network/common/block.h"

namespace wavtune {

/// The block for one layout of Wav2Vec2::layOutEncoder.
std::unique_ptr<Block> makeWav2Vec2Block(const BlockSetup& setup);

/// From a micro-batch's audio to [total frames, conv channels].
std::unique_ptr<Block> makeConvEncoder(const BlockSetup& setup);
/// To [total frames, hidden size]: projection, SpecAugment and the positional conv.
std::unique_ptr<Block> makeProjection(const BlockSetup& setup);
std::unique_ptr<Block> makeTransformerLayer(const BlockSetup& setup);

}  // namespace wavtune
