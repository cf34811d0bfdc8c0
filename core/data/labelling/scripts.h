#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/data/clips/clip.h"
#include "core/speech/text/vocabulary.h"

// These functions judge a corpus's writing system from a few thousand evenly spaced transcripts.
namespace wavtune::data {

std::vector<std::string_view> sampledTexts(const std::vector<Clip>& clips);

/// Whether the text is words, and not labels of this or another set of phonemes.
bool isOrdinaryText(const speech::Vocabulary& phonemes, const std::vector<Clip>& clips);

/// Whether most letters are in scripts that the vocabulary has no letter of.
bool isMostlyAnotherScript(const speech::Vocabulary& vocabulary, const std::vector<Clip>& clips);

bool isWrittenWithoutSpaces(const std::vector<Clip>& clips);

/// Whether so many transcripts have ı or İ that I and i must be different letters, as in Turkish.
bool tellsDottedFromDotlessI(const std::vector<Clip>& clips);

/// Joins characters or phonemes for a log line. A character that is invisible on its own appears as U+XXXX.
std::string listTextUnits(const std::set<std::string>& units);

}  // namespace wavtune::data
