#pragma once

#include "core/data/hub/model_source.h"

namespace wavtune {

/// How to reach the hub. What a ModelSource leaves empty comes from huggingface_hub's environment variables.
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
