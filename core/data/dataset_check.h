#pragma once

#include <string>

#include "core/base/json.h"
#include "core/data/dataset.h"

namespace wavtune {

/// What `wavtune check` found. The dataset's clips are the usable ones, with their decoded lengths.
struct CheckReport {
    Dataset dataset;
    double seconds = 0;
};

/// Decodes every clip. Beyond what readDataset finds, a problem is audio that is damaged or silent, and a
/// transcript that is empty or too long for its audio.
CheckReport checkDataset(const DataSource& source, Reporter& reporter);

Json toJson(const CheckReport& report, bool withRows);

/// For people: whole lines, safe for a terminal.
std::string describe(const CheckReport& report, bool withRows);

}  // namespace wavtune
