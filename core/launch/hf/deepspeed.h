#pragma once

#include <functional>

#include "core/base/reporter.h"
#include "core/launch/hf/demands.h"
#include "core/launch/hf/settings_tree.h"

namespace wavtune::launch {

/// How many ranks the options' run will have. It may be slow, so it is asked only if that matters.
using RankCounter = std::function<int64_t(const config::Options&)>;

/// Turns the file of `--deepspeed` into options, and says what it was taken to mean.
void applyDeepSpeed(Demands& demands, const RankCounter& countRanks, Reporter& reporter);

/// Accounts for the keys that no option took. Throws InputError for one that would change the training.
void reportUntakenDeepSpeedKeys(SettingsTree& file, Reporter& reporter);

/// Tells a DeepSpeed config from a flat object of options.
bool isDeepSpeedConfig(const Json& config);

}  // namespace wavtune::launch
