#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "core/base/files.h"

namespace wavtune {

/// What a model folder may call its weights, in HF's order of preference.
inline constexpr std::array<std::string_view, 4> kWeightFileNames = {
    "model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json"};

/// The first of kWeightFileNames that the folder has.
std::optional<fs::path> findWeightFile(const fs::path& modelFolder);

bool isShardIndex(const fs::path& weightFile);

/// The files that a shard index names. Throws InputError unless each lies in the index's own folder.
std::set<std::string> readShardNames(const fs::path& index);

}  // namespace wavtune
