#pragma once

#include "core/data/hub/hub_client.h"

namespace wavtune::data {

/// Publishes files in a model's repository as one commit, by the hub's protocol: small files go inline, and
/// large ones through Git LFS. After a failure or a stop, another upload sends only the parts that are
/// missing.
class HubUpload {
public:
    /// `repo` is owner/name. Throws InputError for another name, without a token, or if the hub is switched
    /// off.
    HubUpload(HubSettings settings, std::string repo, Reporter& reporter);

    /// `names` are relative to `folder`. Unless it `mayBePublic`, a new repository is private and a public
    /// one is refused. Returns the repository's address. Throws InputError.
    std::string upload(const fs::path& folder, const std::vector<std::string>& names, bool mayBePublic);

private:
    struct Reply : platform::HttpReply {
        std::string body;
    };

    void openRepository(const std::vector<std::string>& names, bool mayBePublic);
    /// Returns its entry in the commit.
    Json sendLargeFile(const fs::path& folder, const std::string& name);
    void sendParts(const fs::path& file, Json& state, const fs::path& stateFile);

    /// Tries again while the network or the hub fails.
    Reply send(const char* method, const std::string& url, std::string_view body, const std::string& type,
               bool authorises);
    /// Throws HubRefusal unless it has succeeded.
    static Reply succeeded(Reply reply);
    Json post(const std::string& url, const Json& body, const std::string& type = "application/json");
    std::string apiUrl(std::string_view suffix) const;

    HubSettings settings_;
    std::string repo_;
    Reporter& reporter_;
    platform::HttpSession session_;
};

}  // namespace wavtune::data
