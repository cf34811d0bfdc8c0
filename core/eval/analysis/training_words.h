#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "core/data/clips/clip.h"

namespace wavtune::eval {

inline constexpr const char* kTrainingWordsFile = "training_words.json";

/// The words of a run's training text, in searchForm.
using TrainingWords = std::unordered_set<std::string>;

/// Saves the words in the run folder, since the data may change or move. With no text, it removes an old
/// list.
void recordTrainingWords(const fs::path& runFolder, const std::vector<data::Clip>& train);

/// Reads the run's words or, if it only evaluated, those of the run that trained its model. Empty if unknown.
std::optional<TrainingWords> readTrainingWords(const fs::path& runFolder);

}  // namespace wavtune::eval
