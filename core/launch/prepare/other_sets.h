#pragma once

#include "core/launch/job/job.h"
#include "core/launch/prepare/job_data.h"

namespace wavtune::launch {

/// `place` is a path, or else splits of the options' corpus. It is read as the evaluation data would be.
data::DataSource scoredSourceAt(config::Options options, const std::string& place, bool isSplit);

/// `--test_file` or `--test_split_name`.
std::optional<data::DataSource> testSourceFor(const config::Options& options);

/// Adds those of `--eval_sets` and the test data, and settles the paths in `--eval_sets` as absolute ones.
void addOtherSources(JobSources& sources, const config::Options& options);

/// The job's vocabulary or classes must be settled.
void addOtherSets(Job& job, std::vector<OtherSet> sets, Reporter& reporter);

}  // namespace wavtune::launch
