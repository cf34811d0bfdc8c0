#pragma once

#include "core/speech/network/heads.h"
#include "model/network/common/block.h"

namespace wavtune {

// From [total frames, hidden size] to the tensors of HeadOutput.
std::unique_ptr<Block> makeCtcHead(const BlockSetup& setup, int64_t blank);
std::unique_ptr<Block> makeClassifier(const BlockSetup& setup);

/// The head of the config's task.
inline std::unique_ptr<Block> makeHead(const BlockSetup& setup, int64_t blank) {
    return setup.config.task->name == "ctc" ? makeCtcHead(setup, blank) : makeClassifier(setup);
}

}  // namespace wavtune
