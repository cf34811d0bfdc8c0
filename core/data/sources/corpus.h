#pragma once

#include <functional>

#include "core/base/hub_names.h"
#include "core/data/clips/dataset.h"
#include "core/data/layouts/layout.h"

namespace wavtune::data {

/// One dataset's layout and listings.
struct Corpus {
    const Layout* layout = nullptr;
    std::vector<Listing> listings;
    /// Puts a listing's file in its place; empty if all are there.
    std::function<void(const Listing&, Reporter&)> fetch;

    /// Whether a row of a listing belongs to another split or configuration; empty if none does.
    std::function<bool(const Listing&, const Clip&)> leavesOut;

    /// Those that have rows.
    std::vector<std::string> splits() const;
};

/// What is at the source's path, or on the hub under that name. Throws InputError if it is no speech data.
Corpus findCorpus(const DataSource& source, Reporter& reporter);

Corpus findLocalCorpus(const DataSource& source);

/// Of Parquet or Arrow files it downloads none yet; of any other layout, the whole configuration.
Corpus findHubCorpus(const DataSource& source, Reporter& reporter);

/// A source for each dataset that `source` joins. Its configuration and its split are for all of them, or are
/// lists with commas and an entry for each. A dataset whose entry among the splits is empty is left out.
std::vector<DataSource> datasetsOf(const DataSource& source);

}  // namespace wavtune::data
