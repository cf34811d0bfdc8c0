// SubRip and WebVTT.

#include <fmt/core.h>

#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/eval/transcript/transcript_formats.h"

namespace wavtune::eval {
namespace {

// Subtitles commonly have at most two lines of 42 letters, and last up to 7 s.
constexpr size_t kSubtitleLineLetters = 42;
constexpr CutRules kCueRules{.seconds = 6.4, .letters = 2 * kSubtitleLineLetters - 4};
constexpr double kCueMarginSeconds = 0.3;

std::vector<Utterance> cuesOf(const TimedTranscript& transcript) {
    std::vector<Utterance> cues;
    for (const Utterance& utterance : transcript.utterances) {
        std::vector<Utterance> parts = cutAtPauses(utterance.words, kCueRules);
        widenIntoPauses(parts, kCueMarginSeconds, utterance.start, utterance.end);
        cues.insert(cues.end(), parts.begin(), parts.end());
    }
    return cues;
}

/// Breaks a cue that is too long for one line at the space nearest to its middle.
std::string cueLines(const Utterance& cue) {
    std::u32string letters = toCodePoints(printable(cue.text()));
    const size_t middle = letters.size() / 2;
    for (size_t distance = 0; letters.size() > kSubtitleLineLetters && distance < middle; ++distance) {
        for (const size_t place : {middle - distance, middle + distance}) {
            if (letters[place] == U' ') {
                letters[place] = U'\n';
                return toUtf8(letters);
            }
        }
    }
    return toUtf8(letters);
}

std::string cueTimes(const Utterance& cue, char decimalMark) {
    const auto clock = [decimalMark](double seconds) {
        const int64_t time = millisecondsOf(seconds);
        return fmt::format("{:02}:{:02}:{:02}{}{:03}", time / 3'600'000, time / 60'000 % 60, time / 1000 % 60,
                           decimalMark, time % 1000);
    };
    return clock(cue.start) + " --> " + clock(cue.end);
}

std::string escapedForVtt(std::string_view text) {
    std::string escaped;
    for (const char letter : text) {
        switch (letter) {
        case '&':
            escaped += "&amp;";
            break;
        case '<':
            escaped += "&lt;";
            break;
        case '>':
            escaped += "&gt;";
            break;
        default:
            escaped += letter;
        }
    }
    return escaped;
}

}  // namespace

std::string spellSrt(const TimedTranscript& transcript) {
    std::string text;
    int64_t number = 0;
    for (const Utterance& cue : cuesOf(transcript)) {
        text += fmt::format("{}\n{}\n{}\n\n", ++number, cueTimes(cue, ','), cueLines(cue));
    }
    return text;
}

std::string spellVtt(const TimedTranscript& transcript) {
    std::string text = "WEBVTT\n\n";
    for (const Utterance& cue : cuesOf(transcript)) {
        text += fmt::format("{}\n{}\n\n", cueTimes(cue, '.'), escapedForVtt(cueLines(cue)));
    }
    return text;
}

}  // namespace wavtune::eval
