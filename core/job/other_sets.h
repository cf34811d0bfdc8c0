#pragma once

#include "core/data/dataset.h"
#include "core/job/job.h"

namespace wavtune {

struct OtherSet {
    std::string name;
    Dataset data;
};

/// Reads `--eval_sets` and the test data, and makes the paths in `--eval_sets` absolute.
std::vector<OtherSet> readOtherSets(Options& options, Reporter& reporter);

/// The job's vocabulary or classes must be settled.
void addOtherSets(Job& job, std::vector<OtherSet> sets, Reporter& reporter);

}  // namespace wavtune
