#pragma once

#include "core/speech/network/heads.h"
#include "model/network/common/block.h"

namespace wavtune {

// From [total frames, hidden size] to the tensors of HeadOutput.
std::unique_ptr<Block> makeCtcHead(const BlockSetup& setup, int64_t blank);
std::unique_ptr<Block> makeClassifier(const BlockSetup& setup);

}  // namespace wavtune
