#pragma once

#include <string>
#include <vector>

#include "core/base/folders.h"
#include "core/data/layouts/layout.h"

namespace wavtune {

bool isAudioName(std::string_view name);

/// "train" for train, "validation" for an4_dev and "test-noisy" for test_noisy; empty if it names no split.
std::string splitInName(std::string_view name);

/// The subfolders that are named after splits, if there is one for training or no other; else `folder`
/// itself.
std::vector<Listing> splitFoldersOf(const fs::path& folder);

}  // namespace wavtune
