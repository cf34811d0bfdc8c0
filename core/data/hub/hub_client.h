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
    std::string token;        ///< empty for none
    std::string tokenOrigin;  ///< the option, variable or file that gave it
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

/// Speaks the hub's protocol about one model or dataset. Its calls throw HubRefusal or NetworkError, and are
/// for one thread at a time.
class HubClient {
public:
    HubClient(HubSettings settings, std::string repo, HubKind kind = HubKind::Model)
        : settings_(std::move(settings)), repo_(std::move(repo)), kind_(kind) {}

    /// Without a dataset's files, which listTree gives.
    HubListing list(const std::string& revision, Reporter& reporter) const;
    std::set<std::string> listTree(const std::string& commit, Reporter& reporter) const;

    platform::RemoteFile describe(const std::string& commit, const std::string& name,
                                  Reporter& reporter) const;

    /// See downloadFile.
    void download(const platform::RemoteFile& file, const fs::path& partial, Reporter& reporter) const;

private:
    /// What copies of a client share.
    struct Connection {
        platform::HttpSession session;
        bool isTokenRefused = false;
    };

    /// Waits and tries again while the hub is busy or failing, and goes on without a token that it refuses.
    platform::HttpReply send(platform::HttpRequest request, Reporter& reporter) const;
    platform::HttpReply followRedirects(platform::HttpRequest request) const;
    /// The body, and the URL of the next page, if there is one.
    std::pair<std::string, std::string> getPage(const std::string& url, Reporter& reporter) const;

    HubSettings settings_;
    std::string repo_;
    HubKind kind_;
    std::shared_ptr<Connection> connection_ = std::make_shared<Connection>();
};

inline constexpr int kMaxHubRetries = 4;

/// Before a request is tried again, for as long as `reply` asks. Throws Stopped.
void waitForHub(const platform::HttpReply& reply, int attempt, Reporter& reporter);

/// "model" or "dataset"
const char* nounOf(HubKind kind);

}  // namespace wavtune::data
