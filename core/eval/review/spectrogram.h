#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace wavtune::eval {

/// Rows of a spectrogram: 62.5 Hz each, up to half of kSampleRate.
inline constexpr int kSpectrogramBands = 128;

/// Returns the levels of a part of a clip as [columns, kSpectrogramBands], the lowest band first. Column c is
/// centred on `startSeconds + c * secondsPerColumn`. A tone of amplitude `fullScale` at 2.7 kHz is about 255,
/// and 0 is 64 dB below it. Pre-emphasis tilts the levels by 6 dB an octave, as is usual for speech.
std::vector<uint8_t> spectrogramOf(std::span<const float> samples, double startSeconds,
                                   double secondsPerColumn, int columns, float fullScale);

}  // namespace wavtune::eval
