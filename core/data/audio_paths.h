#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/files.h"

namespace wavtune {

/// Whether the text holds something like "name.wav".
bool mentionsAudioFile(std::string_view text);

/// The file that a manifest at the absolute path `listing` means by `written`: a path that is absolute, or
/// relative to the manifest, to a `clips` or `wavs` folder beside it, or to a folder above it. Backslashes
/// and a missing extension are allowed for. Empty if there is no such file.
std::optional<fs::path> locateAudio(const std::string& written, const fs::path& listing);

}  // namespace wavtune
