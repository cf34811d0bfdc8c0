#pragma once

#include <optional>

#include "core/config/options.h"
#include "core/data/hub/model_source.h"
#include "core/speech/text/vocabulary.h"

namespace wavtune {

/// What is known of a starting model before a run fetches it.
struct ModelFacts {
    fs::path folder;  ///< empty for a hub model that has not been downloaded
    Json config;      ///< null if unknown
    std::optional<Vocabulary> vocabulary;
};

ModelSource modelSourceOf(const Options& options);

/// Looks in the folder or in the hub's cache, and makes no request. Throws InputError for what is neither a
/// hub name nor a model that can be trained.
ModelFacts inspectModel(const ModelSource& source);

}  // namespace wavtune
