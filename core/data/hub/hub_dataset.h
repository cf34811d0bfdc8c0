#pragma once

#include "core/data/hub/hub_cache.h"

namespace wavtune {

/// "owner/name" or "owner/name@revision", unless it looks like a mistyped path.
bool isHubDatasetName(const std::string& text);

/// A dataset on the hub, whose files come into HF's cache as they are asked for. Without the hub, it is as it
/// was when last seen.
class HubDataset {
public:
    /// Throws InputError if neither the hub nor the cache knows it.
    HubDataset(const ModelSource& source, Reporter& reporter);

    const HubListing& listing() const { return listing_; }
    fs::path folder() const { return cache_.snapshot(listing_.commit); }

    void fetch(const std::string& file, Reporter& reporter) const;

private:
    bool recallListing(const std::string& revision);

    std::string name_;
    HubSettings settings_;
    HubClient client_;
    HubCache cache_;
    HubListing listing_;
};

}  // namespace wavtune
