#pragma once

#include "core/data/hub/hub_cache.h"

namespace wavtune::data {

/// A dataset on the hub, whose files are downloaded into HF's cache on demand. If the hub cannot be reached,
/// the cached list of files is used.
class HubDataset {
public:
    /// Throws InputError if neither the hub nor the cache knows it.
    HubDataset(const ModelSource& source, Reporter& reporter);

    const HubListing& listing() const { return listing_; }
    fs::path folder() const { return cache_.snapshot(listing_.commit); }

    void fetch(const std::string& file, Reporter& reporter) const;

private:
    bool recallListing(const std::string& revision);
    /// For a dataset that only HF's own tools have fetched.
    bool listSnapshot();

    std::string name_;
    HubSettings settings_;
    HubClient client_;
    HubCache cache_;
    HubListing listing_;
};

}  // namespace wavtune::data
