#include "core/speech/text/greedy_decoder.h"

#include <stdexcept>

#include "core/base/unicode.h"
#include "core/speech/text/normalizer.h"

namespace wavtune::speech {

Transcript decodeGreedily(const Vocabulary& vocabulary, std::span<const int64_t> ids,
                          std::span<const float> probabilities, double secondsPerFrame) {
    if (ids.size() != probabilities.size()) {
        throw std::invalid_argument("decodeGreedily needs one probability per frame");
    }
    const int64_t blank = vocabulary.blank();
    const std::optional<int64_t> delimiter = vocabulary.find(vocabulary.special().delimiter);

    Transcript transcript;
    std::string text;          // As in HF, two delimiters with a blank between give two spaces.
    int64_t letterFrames = 0;  // of the word being read
    for (size_t frame = 0; frame < ids.size(); ++frame) {
        const int64_t id = ids[frame];
        const bool repeats = frame > 0 && id == ids[frame - 1];
        if (id == delimiter) {
            text += repeats ? "" : " ";
            letterFrames = 0;
        } else if (id != blank) {
            if (vocabulary.hasPhonemes() && !repeats) {
                text += ' ';
                letterFrames = 0;
            }
            if (letterFrames++ == 0) {
                transcript.words.push_back({.start = static_cast<double>(frame) * secondsPerFrame});
            }
            Word& word = transcript.words.back();
            if (!repeats) {
                word.text += vocabulary.token(id);
                text += vocabulary.token(id);
            }
            word.end = static_cast<double>(frame + 1) * secondsPerFrame;
            word.confidence += (probabilities[frame] - word.confidence) / static_cast<double>(letterFrames);
        }
    }

    transcript.text = trimmed(text);
    finishTranscript(transcript, vocabulary);
    return transcript;
}

void finishTranscript(Transcript& transcript, const Vocabulary& vocabulary) {
    const Normalizer normalizer(vocabulary);
    transcript.text = normalizer.normalizePrediction(transcript.text);
    for (Word& word : transcript.words) {
        word.text = normalizer.normalizePrediction(word.text);
    }
    std::erase_if(transcript.words, [](const Word& word) { return word.text.empty(); });
    for (const Word& word : transcript.words) {
        transcript.confidence += word.confidence / static_cast<double>(transcript.words.size());
    }
}

}  // namespace wavtune::speech
