#pragma once

#include <numeric>

#include "core/speech/network/architecture.h"

namespace wavtune::speech {

/// The conv encoder works on so many frames at once, as its first layer's output is 64 times its last one's.
/// On a CPU that keeps them in the cache.
constexpr int64_t convPieceFrames(bool onGpu) {
    return onGpu ? 1024 : 128;
}

/// How many shifted copies of its input the positional conv makes; see
/// model/kernels/reference/grouped_conv.cpp.
constexpr int64_t fineTapsOf(int64_t kernel) {
    return std::gcd(kernel, 16);
}

/// Mirrors model/network/wav2vec2/: a change to what a block keeps there belongs here too. The tests on the
/// simulated accelerator compare the two.
BlockBytes wav2vec2ActivationBytes(const ModelConfig& config, const BlockLayout& block, bool isTrained,
                                   const MicroBatchShape& microBatch);

}  // namespace wavtune::speech
