#include "core/speech/w2v_bert/filter_banks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <numbers>
#include <numeric>

#include <kissfft.hh>

#include "core/speech/audio/audio.h"

namespace wavtune::speech::filter_banks {
namespace {

constexpr size_t kFftSize = 512;
constexpr double kLowestHertz = 20;
constexpr double kPreEmphasis = 0.97;
/// Kaldi takes 16-bit samples.
constexpr double kSampleScale = 32768;

/// A triangle on the mel scale.
struct MelFilter {
    size_t firstBin = 0;
    std::vector<double> weights;
};

double melOf(double hertz) {
    return 1127 * std::log1p(hertz / 700);
}

std::vector<MelFilter> melFilters() {
    const double lowest = melOf(kLowestHertz);
    const double step = (melOf(kSampleRate / 2.0) - lowest) / (kBins + 1);
    std::vector<MelFilter> filters(kBins);
    for (size_t i = 0; i < filters.size(); ++i) {
        // The spectrum's first and last bin lie outside every filter.
        for (size_t bin = 1; bin < kFftSize / 2; ++bin) {
            const double place = (melOf(static_cast<double>(bin) * kSampleRate / kFftSize) - lowest) / step;
            if (const double weight = 1 - std::abs(place - static_cast<double>(i + 1)); weight > 0) {
                filters[i].firstBin = filters[i].weights.empty() ? bin : filters[i].firstBin;
                filters[i].weights.push_back(weight);
            }
        }
    }
    return filters;
}

std::array<double, kWindow> poveyWindow() {
    std::array<double, kWindow> window{};
    for (size_t i = 0; i < window.size(); ++i) {
        const double phase = 2 * std::numbers::pi * static_cast<double>(i) / (kWindow - 1);
        window[i] = std::pow(0.5 - 0.5 * std::cos(phase), 0.85);
    }
    return window;
}

/// `energies` is [windows, kBins].
void standardiseBins(std::vector<float>& energies) {
    const auto windows = static_cast<double>(energies.size()) / kBins;
    std::array<double, kBins> means{};
    std::array<double, kBins> variances{};
    for (size_t i = 0; i < energies.size(); ++i) {
        means[i % kBins] += energies[i] / windows;
    }
    for (size_t i = 0; i < energies.size(); ++i) {
        variances[i % kBins] += std::pow(energies[i] - means[i % kBins], 2) / (windows - 1);
    }
    for (size_t i = 0; i < energies.size(); ++i) {
        energies[i] =
            static_cast<float>((energies[i] - means[i % kBins]) / std::sqrt(variances[i % kBins] + 1e-7));
    }
}

}  // namespace

// In double precision, since the logarithm magnifies the rounding in a band that is nearly empty, as the
// upper ones of telephone speech are.
std::vector<float> compute(std::span<const float> samples) {
    static const std::vector<MelFilter> filters = melFilters();
    static const std::array<double, kWindow> window = poveyWindow();
    const int64_t windows = windowsOf(std::ssize(samples));
    if (windows < kStacked) {
        return {};
    }
    const kissfft<double> fft(kFftSize / 2, /*inverse=*/false);
    std::array<double, kFftSize> frame{};
    std::array<std::complex<double>, kFftSize / 2> spectrum{};
    std::vector<float> energies;
    energies.reserve(windows * kBins);
    for (int64_t i = 0; i < windows; ++i) {
        const std::span own = samples.subspan(i * kShift, kWindow);
        const double mean = std::accumulate(own.begin(), own.end(), 0.0) / kWindow;
        for (size_t at = 0; at < own.size(); ++at) {
            const double before = own[std::max<size_t>(at, 1) - 1] - mean;
            frame[at] = kSampleScale * (own[at] - mean - kPreEmphasis * before) * window[at];
        }
        fft.transform_real(frame.data(), spectrum.data());
        for (const MelFilter& filter : filters) {
            const double energy = std::inner_product(
                filter.weights.begin(), filter.weights.end(), &spectrum[filter.firstBin], 0.0, std::plus(),
                [](double weight, std::complex<double> bin) { return weight * std::norm(bin); });
            energies.push_back(static_cast<float>(
                std::log(std::max<double>(energy, std::numeric_limits<float>::epsilon()))));
        }
    }
    standardiseBins(energies);
    energies.resize(windows / kStacked * kStacked * kBins);
    return energies;
}

}  // namespace wavtune::speech::filter_banks
