#pragma once

#include <string>
#include <vector>

#include "core/data/dataset.h"
#include "core/network/model_config.h"
#include "core/options/options.h"
#include "core/text/vocabulary.h"

namespace wavtune {

enum class DataRole { Training, Evaluation };

/// A manifest or folder, read with the options' columns.
DataSource dataSourceAt(const fs::path& path, const Options& options);

/// Where the options say that a role's clips are; empty if nowhere.
std::optional<DataSource> dataSourceFor(DataRole role, const Options& options, Reporter& reporter);

/// Where a job's clips come from.
struct JobSources {
    std::optional<DataSource> train;
    std::optional<DataSource> eval;

    bool operator==(const JobSources&) const = default;
};

/// A job that does not train has a training source only if it evaluates on what is held out from it.
/// Throws InputError if the options need evaluation data and name none.
JobSources jobSourcesFor(const Options& options, bool trains, Reporter& reporter);

struct JobData {
    JobSources sources;
    Dataset train;
    Dataset eval;
    bool isHeldOut = false;  ///< `eval` was taken from `train`
    int64_t heldOutSpeakers = 0;
};

/// Every clip of the sources. This is the slow part, and no other option changes it.
JobData readJobData(const JobSources& sources, Reporter& reporter);

/// Holds out the options' share, cuts each set to their number of samples, and sets aside training clips
/// outside their range of durations. Throws InputError if that leaves a set empty.
void selectClips(JobData& data, const Options& options, Reporter& reporter);

/// Moves the clips whose normalised text is empty, or needs more frames than they have, to the problems.
void setAsideUnalignable(Dataset& dataset, const Vocabulary& vocabulary, const ModelConfig& config);

/// Throws InputError if no clip is left.
void requireClips(const DataSource& source, const Dataset& dataset);

/// Says what the dataset holds, and what was set aside.
void reportDataset(const std::string& title, const Dataset& dataset, Reporter& reporter);

}  // namespace wavtune
