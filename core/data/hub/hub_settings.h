#pragma once

#include "core/data/hub/model_source.h"

namespace wavtune {

/// A ModelSource's blanks, filled from the variables that huggingface_hub reads.
struct HubSettings {
    explicit HubSettings(const ModelSource& source);

    std::string endpoint;  ///< without a trailing slash
    fs::path cache;
    std::string token;  ///< empty for none
    bool offline;
    long metadataStallSeconds;
    long downloadStallSeconds;
};

}  // namespace wavtune
