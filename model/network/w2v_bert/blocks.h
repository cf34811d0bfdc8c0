#pragma once

#include "core/speech/w2v_bert/layout.h"
#include "core/speech/w2v_bert/w2v_bert.h"
#include "model/network/common/block.h"

namespace wavtune {

/// The block for one layout of W2vBert::layOutEncoder.
std::unique_ptr<Block> makeW2vBertBlock(const BlockSetup& setup);

std::unique_ptr<Block> makeConformerLayer(const BlockSetup& setup);

}  // namespace wavtune
