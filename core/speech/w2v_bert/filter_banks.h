#pragma once

#include <cstdint>
#include <span>
#include <vector>

/// Kaldi's log-mel filter banks, as HF's SeamlessM4TFeatureExtractor computes them.
namespace wavtune::speech::filter_banks {

// In samples.
inline constexpr int64_t kWindow = 400;
inline constexpr int64_t kShift = 160;

inline constexpr int64_t kBins = 80;
/// So many windows make one frame of the encoder.
inline constexpr int64_t kStacked = 2;

constexpr int64_t windowsOf(int64_t samples) {
    return samples < kWindow ? 0 : (samples - kWindow) / kShift + 1;
}

/// [windows / kStacked, kStacked * kBins]. Each bin has zero mean and unit variance over the clip.
std::vector<float> compute(std::span<const float> samples);

}  // namespace wavtune::speech::filter_banks
