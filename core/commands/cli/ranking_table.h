#pragma once

#include "core/eval/analysis/evaluation.h"

namespace wavtune::commands {

/// A run in a table of several.
struct Contender {
    std::string name;
    eval::EvaluationFiles evaluation;  ///< without predictions if it has not been evaluated
    Json values;                       ///< the options that tell it from the others
    Json facts = Json::object();       ///< further keys for `--json`; a `state` is also shown
};

/// All are scored on the clips that they share, and the best comes first.
struct RankingTable {
    /// Throws InputError if they share no clip.
    explicit RankingTable(const std::vector<Contender>& contenders);

    std::string text;
    Json json;  ///< `runs` and `clips`
};

}  // namespace wavtune::commands
