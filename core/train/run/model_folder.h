#pragma once

#include "core/train/run/run_folder.h"

namespace wavtune::train {

/// By its name: whether it is one of the files that HF loads a model from.
bool isModelFile(const fs::path& file);

/// The same, or one of those that a run keeps with a model in `best/`, `averaged/` or a checkpoint.
bool isKeptWithModel(const fs::path& file);

/// Whether it is a folder, and no link to one, with nothing in it but such files.
bool holdsOnlyModel(const fs::path& folder);

/// Whether wavtune wrote the checkpoint, whole or not.
bool isOwnCheckpoint(const fs::path& checkpoint);

/// Copies the model, and what a run keeps with it, into a new folder.
void copyModel(const fs::path& folder, const fs::path& target);

/// publishFolder for a model. What people have put beside the old model stays beside the new one.
void publishModel(const fs::path& staged, const fs::path& target);

/// Moves the checkpoint of `step`, if there is a whole one, into `abandoned/`.
void abandonCheckpoint(const RunFolder& run, int64_t step);

/// Moves the final model and its scores into `abandoned/`, if it was trained beyond `step`.
void abandonFinalModelAfter(const RunFolder& run, int64_t step);

}  // namespace wavtune::train
