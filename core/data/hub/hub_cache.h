#pragma once

#include <optional>

#include "core/data/hub/hub_client.h"

namespace wavtune::data {

/// One model's or dataset's part of huggingface_hub's cache, which both programs can use at the same time:
///
///     models--org--name/blobs/<etag>                 a file's content
///     models--org--name/snapshots/<commit>/<file>    a link to its blob
///     models--org--name/refs/<revision>              the commit of a branch or tag
///     .locks/models--org--name/<etag>.lock
class HubCache {
public:
    HubCache(const fs::path& root, const std::string& repo, HubKind kind = HubKind::Model);

    fs::path snapshot(const std::string& commit) const { return folder_ / "snapshots" / commit; }

    /// Where huggingface_hub lists all of a commit's files.
    fs::path tree(const std::string& commit) const { return folder_ / "trees" / (commit + ".json"); }

    /// The revision's snapshot, if it has a config and all its weights.
    std::optional<fs::path> findUsable(const std::string& revision) const;

    /// Puts a file in a snapshot. It is downloaded only if no snapshot has the same content.
    void fetch(const HubClient& client, const std::string& commit, const std::string& name,
               Reporter& reporter) const;

    void pointRevisionAt(const std::string& revision, const std::string& commit, Reporter& reporter) const;

    /// Empty if the cache does not know the revision.
    std::string commitOf(const std::string& revision) const;

private:
    fs::path folder_;
    fs::path locks_;
};

/// Runs `work`, and turns hub, network and disk failures into messages about downloading `repo`.
void downloading(const std::string& repo, const std::function<void()>& work);

}  // namespace wavtune::data
