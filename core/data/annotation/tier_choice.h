#pragma once

#include "core/data/annotation/annotation.h"

namespace wavtune::data {

bool hasText(const Tier& tier);

/// The places of the tiers that `wanted` names: a name, or several with commas, where `*` stands for any
/// text. If it is empty, those that look like what each speaker says, and no translation or second cut of
/// that.
std::vector<size_t> chooseTiers(const std::vector<Tier>& tiers, const std::string& wanted);

/// The tier's speaker: as the file gives it, else the tier's name without words such as "words".
std::string speakerOfTier(const Tier& tier);

/// The intervals that have text. Those of a tier of single words or phones are too short to be recognised,
/// and are joined from pause to pause.
std::vector<Interval> utterancesOf(const Tier& tier);

}  // namespace wavtune::data
