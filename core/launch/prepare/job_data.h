#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/config/options.h"
#include "core/data/clips/dataset.h"
#include "core/data/sources/splits.h"
#include "core/speech/network/model_config.h"
#include "core/speech/text/vocabulary.h"

namespace wavtune::launch {

enum class DataRole { Training, Evaluation };

/// A manifest or folder, read with the options' columns.
data::DataSource dataSourceAt(const fs::path& path, const config::Options& options);

/// Where the options say that a role's clips are; empty if nowhere.
std::optional<data::DataSource> dataSourceFor(DataRole role, const config::Options& options,
                                              Reporter& reporter);

/// The validation or test splits of the options' corpus, other than those that are trained on.
std::optional<std::string> defaultSplitOf(data::SplitRole role, const config::Options& options,
                                          Reporter& reporter);

struct NamedSource {
    std::string name;  ///< as NamedSet has it
    data::DataSource source;

    bool operator==(const NamedSource&) const = default;
};

struct OtherSet : NamedSource {
    data::Dataset data;
};

/// Where a job's clips come from.
struct JobSources {
    std::optional<data::DataSource> train;
    std::optional<data::DataSource> eval;
    std::vector<NamedSource> others;
    std::optional<data::DataSource> added;  ///< trained on, and never held out
    /// Options that were worked out on the way, and that run.json should hold.
    Json settled = Json::object();

    void settle(config::Options& options) const;
    bool operator==(const JobSources&) const = default;
};

/// A job that does not train has a training source only if it evaluates on what is held out from it.
/// Throws InputError if the options need evaluation data and name none.
JobSources jobSourcesFor(config::Options options, bool trains, Reporter& reporter);

struct JobData {
    JobSources sources;
    data::Dataset train;
    data::Dataset eval;
    std::vector<OtherSet> others;
    data::Dataset added;     ///< selectClips puts these into `train`
    bool isHeldOut = false;  ///< `eval` was taken from `train`
    int64_t heldOutSpeakers = 0;
    int64_t trainingRows = 0;  ///< as they were read, usable or not
    int64_t filteredRows = 0;  ///< set aside by limits of duration that the options chose
    /// The places of the training clips that are left out for being scored. A resumed run brings its own.
    std::optional<std::vector<int64_t>> leftOut;

    /// `eval`, and the others.
    std::vector<data::Dataset*> scoredSets();
};

/// Every clip of the sources. This is the slow part, and no other option changes it.
JobData readJobData(const JobSources& sources, Reporter& reporter);

/// Holds out the options' share, keeps scored clips out of training, cuts each set to its number of samples,
/// sets aside training clips outside the range of durations, and applies the corrections. Throws InputError
/// if that leaves a set empty.
void selectClips(JobData& data, config::Options options, Reporter& reporter);

/// Moves the clips for which there is a reason to the problems.
void setAsideWhere(data::Dataset& dataset, const std::function<std::string(const data::Clip&)>& reasonFor,
                   data::ProblemKind kind);

/// Moves the clips that have no reference, once their text is normalised, to the problems. Throws InputError
/// if none is left.
void setAsideUnscorable(const data::DataSource& source, data::Dataset& dataset);
void setAsideUnscorable(JobData& data);

/// Moves the clips whose normalised text is empty, or needs more frames than they have, to the problems.
void setAsideUnalignable(data::Dataset& dataset, const speech::Vocabulary& vocabulary,
                         const speech::ModelConfig& config);

/// Throws InputError if no clip is left.
void requireClips(const data::DataSource& source, const data::Dataset& dataset);

/// Empty unless more of the training rows are unusable than `--max_set_aside` allows.
std::string whyMostlySetAside(const JobData& data, const config::Options& options);

/// Sets aside the rows whose audio a run's `list` says that it could not read, so that it resumes on the
/// clips that it had even if they have become readable.
void keepAsideAsBefore(const fs::path& list, data::Dataset& dataset);

/// Says what the dataset holds, and what was set aside.
void reportDataset(const std::string& title, const data::Dataset& dataset, Reporter& reporter);

}  // namespace wavtune::launch
