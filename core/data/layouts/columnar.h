#pragma once

#include "core/data/layouts/layout.h"

namespace wavtune::data {

/// Whether it names a Parquet or Arrow file of a dataset's rows, and no by-product of HF's.
bool isShardName(const std::string& name);

/// The splits that the files at `names` below `root` belong to, going by those names alone. Folders that name
/// no split name configurations. Throws InputError, naming `dataset`, unless there is just one or `config` is
/// one.
std::vector<Listing> listShards(const fs::path& root, const std::vector<fs::path>& names,
                                const std::string& config, const std::string& dataset);

/// The name of a split that the hub has converted only in part starts with this.
inline constexpr std::string_view kPartialPrefix = "partial-";

/// Renames such splits, and fills in Listing::lack where `names`, which are all the shards below `root`, lack
/// some.
void markPartialSplits(std::vector<Listing>& listings, const fs::path& root,
                       const std::vector<fs::path>& names);

[[noreturn]] void refuseConfig(const std::string& dataset, const std::string& config,
                               const std::vector<std::string>& known);

}  // namespace wavtune::data
