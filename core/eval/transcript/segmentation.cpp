#include "core/eval/transcript/segmentation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/speech/audio/audio.h"

namespace wavtune::eval {
namespace {

// In steps of kLoudnessSeconds.
constexpr int64_t kShortestPause = 30;
constexpr int64_t kShortestSpeech = 6;
constexpr int64_t kLongestUtterance = 700;
constexpr int64_t kThresholdBlock = 500;
constexpr int64_t kQuietStretch = 12;

constexpr double kUtteranceMarginSeconds = 0.25;

struct LevelRange {
    double quiet;
    double loud;
};

LevelRange rangeOf(std::span<const uint8_t> levels) {
    std::vector<uint8_t> sorted(levels.begin(), levels.end());
    std::ranges::sort(sorted);
    return {static_cast<double>(sorted[sorted.size() / 20]),
            static_cast<double>(sorted[sorted.size() * 19 / 20])};
}

/// The threshold follows the surrounding half minute, since noise and speakers change during a recording.
std::vector<bool> markLoudSteps(std::span<const uint8_t> levels) {
    constexpr double kLeastContrast = 12;
    // Digital silence is far below any room's noise, and must not pull the threshold under that.
    constexpr double kMostContrast = 40;
    const int64_t size = std::ssize(levels);
    std::vector<bool> isLoud(size, true);
    const LevelRange whole = rangeOf(levels);
    if (std::ranges::max(levels) - whole.quiet < kLeastContrast) {
        return isLoud;
    }
    for (int64_t first = 0; first < size; first += kThresholdBlock) {
        const int64_t from = std::max<int64_t>(0, first - kThresholdBlock);
        const LevelRange near =
            rangeOf(levels.subspan(from, std::min(size, first + 2 * kThresholdBlock) - from));
        const double quiet = std::max(near.quiet, near.loud - kMostContrast);
        const double threshold = std::max(quiet + 0.3 * (near.loud - quiet), near.quiet + kLeastContrast / 2);
        for (int64_t step = first; step < std::min(size, first + kThresholdBlock); ++step) {
            isLoud[step] = levels[step] > threshold;
        }
    }
    return isLoud;
}

/// Cuts at the quietest stretch, but not near an end.
void addWithinLimit(std::span<const uint8_t> levels, int64_t first, int64_t end,
                    std::vector<Utterance>& utterances) {
    while (first < end) {
        int64_t cut = end;
        int lowest = INT32_MAX;
        const int64_t last = std::min(first + kLongestUtterance, end - kLongestUtterance / 5);
        for (int64_t step = first + kLongestUtterance / 5; end - first > kLongestUtterance && step < last;
             ++step) {
            const auto stretch = levels.subspan(step - kQuietStretch / 2, kQuietStretch);
            // The middle counts more, so that a short gap between two words is cut in its centre.
            const int level = std::accumulate(stretch.begin(), stretch.end(), 0) +
                              static_cast<int>(kQuietStretch) * levels[step];
            if (level < lowest) {
                lowest = level;
                cut = step;
            }
        }
        utterances.push_back({.start = static_cast<double>(first) * kLoudnessSeconds,
                              .end = static_cast<double>(cut) * kLoudnessSeconds,
                              .author = Author::Model});
        first = cut;
    }
}

}  // namespace

Json::binary_t measureLoudness(const std::string& audio, double seconds, std::optional<double> start) {
    constexpr double kPieceSeconds = 60;
    const auto stepSamples = static_cast<size_t>(std::llround(kLoudnessSeconds * speech::kSampleRate));
    Json::binary_t levels;
    for (int piece = 0; piece * kPieceSeconds + kLoudnessSeconds <= seconds; ++piece) {
        const double offset = piece * kPieceSeconds;
        const std::vector<float> samples =
            speech::decodeAudio(audio, start.value_or(0) + offset,
                                start || offset + kPieceSeconds < seconds
                                    ? std::optional(std::min(kPieceSeconds, seconds - offset))
                                    : std::nullopt);
        for (size_t first = 0; first + stepSamples <= samples.size(); first += stepSamples) {
            // This filter takes out an offset, and much of any hum and rumble.
            constexpr float kHighPass = 0.97;
            float energy = 1e-12;
            for (size_t index = first + 1; index < first + stepSamples; ++index) {
                const float sample = samples[index] - kHighPass * samples[index - 1];
                energy += sample * sample;
            }
            const double decibels = 10 * std::log10(energy / static_cast<double>(stepSamples));
            levels.push_back(static_cast<uint8_t>(std::clamp(kFullScaleLoudness + decibels, 0.0, 255.0)));
        }
    }
    return levels;
}

std::vector<Utterance> findUtterances(std::span<const uint8_t> loudness, std::span<const speech::Word> words,
                                      double seconds) {
    constexpr double kSureConfidence = 0.7;
    constexpr double kLongestWordSeconds = 1.5;
    std::vector<uint8_t> levels(loudness.begin(), loudness.end());
    std::vector<bool> isSpeech = levels.empty() ? std::vector<bool>() : markLoudSteps(levels);
    const int64_t size = std::ssize(levels);
    for (const speech::Word& word : words) {
        if (word.confidence >= kSureConfidence && word.end - word.start <= kLongestWordSeconds) {
            const int64_t end = std::min<int64_t>(size, std::llround(word.end / kLoudnessSeconds) + 1);
            for (int64_t step = std::llround(word.start / kLoudnessSeconds); step < end; ++step) {
                isSpeech[step] = true;
                levels[step] = UINT8_MAX;
            }
        }
    }

    std::vector<Utterance> utterances;
    for (int64_t first = 0; first < size; ++first) {
        int64_t end = first;
        int64_t spoken = 0;
        for (int64_t step = first; isSpeech[first] && step < std::min(size, end + kShortestPause); ++step) {
            end = isSpeech[step] ? step + 1 : end;
            spoken += !isSpeech[step] ? 0 : levels[step] == UINT8_MAX ? kShortestSpeech : 1;
        }
        if (spoken >= kShortestSpeech) {
            addWithinLimit(levels, first, end, utterances);
        }
        first = end;
    }
    if (utterances.empty() && !words.empty()) {
        utterances.push_back({.end = seconds, .author = Author::Model});
    }
    widenIntoPauses(utterances, kUtteranceMarginSeconds, 0, seconds);
    return utterances;
}

void placeWords(std::vector<Utterance>& utterances, std::span<const speech::Word> words,
                const SparseFrames& frames, const speech::Vocabulary& vocabulary, double reach) {
    // Each utterance owns the time up to the middle of the pause after it.
    std::vector<double> borders(utterances.size(), HUGE_VAL);
    for (size_t index = 0; index + 1 < utterances.size(); ++index) {
        borders[index] = (utterances[index].end + utterances[index + 1].start) / 2;
    }
    const auto ownerOf = [&](double time) -> size_t {
        return std::ranges::upper_bound(borders, time) - borders.begin();
    };
    const auto place = [reach](Utterance& utterance, speech::Word word) {
        if (word.start <= utterance.end + reach && word.end >= utterance.start - reach) {
            word.start = std::clamp(word.start, utterance.start, utterance.end);
            word.end = std::clamp(word.end, utterance.start, utterance.end);
            utterance.words.push_back(std::move(word));
        }
    };
    for (const speech::Word& word : utterances.empty() ? words.first(0) : words) {
        // A word that only just crosses a border is not split.
        constexpr double kSlackSeconds = 0.15;
        const double slack = std::min(kSlackSeconds, (word.end - word.start) / 2);
        const size_t first = ownerOf(word.start + slack);
        const size_t last = ownerOf(word.end - slack);
        if (first >= last || frames.size() == 0) {
            place(utterances[first], word);
            continue;
        }
        for (size_t index = first; index <= last; ++index) {
            for (speech::Word& part : frames.decode(index == first ? word.start : borders[index - 1],
                                                    index == last ? word.end : borders[index], vocabulary)) {
                place(utterances[index], std::move(part));
            }
        }
    }
}

}  // namespace wavtune::eval
