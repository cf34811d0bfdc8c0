#include "core/eval/review/spectrogram.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numbers>

#include <kiss_fftr.h>

#include "core/speech/audio/audio.h"

namespace wavtune::eval {
namespace {

constexpr int kSpectrumWindow = 2 * kSpectrogramBands;  // 16 ms
constexpr float kPreEmphasis = 0.97F;
constexpr float kRangeDecibels = 64;

}  // namespace

std::vector<uint8_t> spectrogramOf(std::span<const float> samples, double startSeconds,
                                   double secondsPerColumn, int columns, float fullScale) {
    const std::unique_ptr<kiss_fftr_state, void (*)(void*)> plan(
        kiss_fftr_alloc(kSpectrumWindow, 0, nullptr, nullptr), std::free);
    // Hann's window, scaled so that a tone at full scale has a magnitude of 1.
    std::array<float, kSpectrumWindow> window{};
    for (int i = 0; i < kSpectrumWindow; ++i) {
        const double rise = std::sin(std::numbers::pi * i / kSpectrumWindow);
        window[i] = static_cast<float>(rise * rise * 4 / kSpectrumWindow / fullScale);
    }
    std::vector<uint8_t> levels;
    levels.reserve(static_cast<size_t>(columns) * kSpectrogramBands);
    std::array<float, kSpectrumWindow> frame{};
    std::array<kiss_fft_cpx, kSpectrogramBands + 1> spectrum{};
    for (int column = 0; column < columns; ++column) {
        const int64_t first = std::llround((startSeconds + column * secondsPerColumn) * speech::kSampleRate) -
                              kSpectrumWindow / 2;
        for (int i = 0; i < kSpectrumWindow; ++i) {
            const int64_t at = first + i;
            const bool isInside = at > 0 && at < std::ssize(samples);
            frame[i] = isInside ? window[i] * (samples[at] - kPreEmphasis * samples[at - 1]) : 0;
        }
        kiss_fftr(plan.get(), frame.data(), spectrum.data());
        for (const auto& [real, imaginary] : std::span(spectrum).first(kSpectrogramBands)) {
            const float decibels = 10 * std::log10(real * real + imaginary * imaginary);
            levels.push_back(
                static_cast<uint8_t>(255 * std::clamp(1 + decibels / kRangeDecibels, 0.0F, 1.0F)));
        }
    }
    return levels;
}

}  // namespace wavtune::eval
