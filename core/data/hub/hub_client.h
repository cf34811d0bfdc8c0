#pragma once

#include <set>

#include "core/base/json.h"
#include "core/data/hub/model_source.h"
#include "core/platform/http/download.h"

namespace wavtune::data {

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

/// The hub answered, but will not serve this: trying again cannot help.
class HubRefusal : public platform::HttpError {
public:
    using platform::HttpError::HttpError;
};

enum class HubKind { Model, Dataset };

struct HubListing {
    std::string commit;
    std::set<std::string> files;
    Json configs;  ///< as a dataset's card lists them, or null
};

/// Speaks the hub's protocol about one model or dataset. Its calls throw HubRefusal or NetworkError.
class HubClient {
public:
    HubClient(HubSettings settings, std::string repo, HubKind kind = HubKind::Model)
        : settings_(std::move(settings)), repo_(std::move(repo)), kind_(kind) {}

    HubListing list(const std::string& revision) const;

    platform::RemoteFile describe(const std::string& commit, const std::string& name) const;

    /// See downloadFile.
    void download(const platform::RemoteFile& file, const fs::path& partial, Reporter& reporter) const;

private:
    platform::HttpReply send(platform::HttpRequest request) const;

    HubSettings settings_;
    std::string repo_;
    HubKind kind_;
};

/// "model" or "dataset"
const char* nounOf(HubKind kind);

}  // namespace wavtune::data
