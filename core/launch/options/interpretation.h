#pragma once

#include "core/base/reporter.h"
#include "core/launch/hf/deepspeed.h"

namespace wavtune::launch {

/// Turns what only HF and DeepSpeed know into plain options, and says what it was taken to mean. From the
/// strongest: given options, HF's own flags, the DeepSpeed file, inherited options, the recipe, the defaults.
/// A second call changes nothing. Throws InputError for a refused flag, or for two that contradict each
/// other.
void interpretOptions(config::Options& options, const RankCounter& countRanks, Reporter& reporter);

struct ImportedOptions {
    config::Options options;
    std::vector<Note> notes;
    bool isDeepSpeed = false;
};

/// For the window. A DeepSpeed file is laid over `draft`; our configs and HF's start from the defaults.
ImportedOptions importOptions(const fs::path& file, const config::Options& draft, int64_t ranks);

}  // namespace wavtune::launch
