#pragma once

#include <string>
#include <vector>

#include "core/data/dataset.h"
#include "core/network/model_config.h"
#include "core/options/options.h"
#include "core/text/vocabulary.h"

namespace wavtune {

enum class DataRole { Training, Evaluation };

/// Where the options say that a role's clips are; empty if nowhere.
std::optional<DataSource> dataSourceFor(DataRole role, const Options& options, Reporter& reporter);

/// Reads a source, cut to the options' number of samples.
Dataset readDatasetFor(DataRole role, const DataSource& source, const Options& options, Reporter& reporter);

/// Moves the clips outside the options' range of durations to the dataset's problems.
void setAsideByDuration(Dataset& dataset, const Options& options);

/// The same for clips whose normalised text is empty, or needs more frames than they have.
void setAsideUnalignable(Dataset& dataset, const Vocabulary& vocabulary, const ModelConfig& config);

/// Throws InputError if no clip is left.
void requireClips(const DataSource& source, const Dataset& dataset);

/// Says what the dataset holds, and what was set aside.
void reportDataset(DataRole role, const Dataset& dataset, Reporter& reporter);

}  // namespace wavtune
