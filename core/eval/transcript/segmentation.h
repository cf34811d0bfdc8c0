#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/eval/logits/sparse_frames.h"
#include "core/eval/transcript/timed_transcript.h"

// Cuts a recording into utterances by its sound, so that the cuts are good even if the model is not.
namespace wavtune::eval {

inline constexpr double kLoudnessSeconds = 0.02;
inline constexpr int kFullScaleLoudness = 100;

/// For each kLoudnessSeconds, the level in decibels, from 0 up to about kFullScaleLoudness.
/// With a `start`, of only that part of the recording.
Json::binary_t measureLoudness(const std::string& audio, double seconds, std::optional<double> start = {});

/// Utterances without words: the speech between pauses, in parts that are short enough to read and to train
/// on. No cut falls in a word that the model is sure of.
std::vector<Utterance> findUtterances(std::span<const uint8_t> loudness, std::span<const speech::Word> words,
                                      double seconds);

/// Gives each word to the nearest utterance, and keeps its times within that. A word that reaches into
/// several, as a model that writes few spaces gives, is decoded again for each. Words that are more than
/// `reach` seconds from any utterance are left out.
void placeWords(std::vector<Utterance>& utterances, std::span<const speech::Word> words,
                const SparseFrames& frames, const speech::Vocabulary& vocabulary, double reach);

}  // namespace wavtune::eval
