#pragma once

#include "core/data/clips/clip.h"
#include "core/speech/text/text_rules.h"

namespace wavtune::data {

/// What a corpus shows of its own spelling.
struct SpellingSurvey {
    speech::Spelling spelling;  ///< its apostrophe is empty if the corpus has none
    std::string letterCase;     ///< lower or upper, as most letters are; empty if they have no case
};

/// Decides from a sample of the transcripts, as they are written. docs/text.md gives the rules.
SpellingSurvey surveySpelling(const std::vector<Clip>& clips);

}  // namespace wavtune::data
