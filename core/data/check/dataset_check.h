#pragma once

#include <string>

#include "core/data/check/suspects.h"
#include "core/data/clips/dataset.h"
#include "core/speech/text/text_rules.h"

namespace wavtune::data {

struct CheckSettings {
    std::optional<DataSource> eval;  ///< checked too; the main source is then all for training
    speech::TextRules rules;
};

/// A split that a run would train or evaluate on.
struct CheckedSplit {
    std::string name;
    bool isForTraining = false;
    std::vector<size_t> clips;  ///< among the dataset's
};

/// What `wavtune check` found. The dataset's clips are the usable ones, with their decoded lengths.
struct CheckReport {
    Dataset dataset;
    double seconds = 0;
    std::vector<CheckedSplit> splits;
    std::vector<ClassCount> classes;
    std::vector<Suspect> warnings;  ///< by kind
};

/// Decodes every clip. Beyond what readDataset finds, a problem is audio that is damaged or silent, and a
/// transcript that is empty or too long for its audio.
CheckReport checkDataset(const DataSource& source, Reporter& reporter, const CheckSettings& settings = {});

Json toJson(const CheckReport& report, bool withRows);

/// For people: whole lines, safe for a terminal.
std::string describe(const CheckReport& report, bool withRows);

}  // namespace wavtune::data
