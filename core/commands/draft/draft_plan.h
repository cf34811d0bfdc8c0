#pragma once

#include <span>

#include "core/commands/draft/data_preview.h"
#include "core/config/options.h"
#include "core/train/memory/memory_plan.h"

namespace wavtune::commands {

/// The memory plan that a run would make now. The model's config must be known.
train::MemoryPlan planDraft(const config::Options& options, const launch::ModelFacts& model,
                            const DataPreview& data, const train::Hardware& hardware);

struct UpdateSize {
    double clips = 0;  ///< per update; on average, if the options give its seconds
    double seconds = 0;
    int64_t updates = 0;
    double epochs = 0;
};

/// How the options cut training clips of these lengths into updates. There must be at least one clip.
UpdateSize updateSizeOf(const config::Options& options, int64_t devices,
                        const std::vector<double>& durations);

/// The changes that keep an update as large on `after` devices as it is on `before`. A number of clips that
/// they cannot share evenly becomes the seconds of so many average clips; with no `durations`, it is rounded.
Json keepUpdateSize(const config::Options& options, int64_t before, int64_t after,
                    std::span<const double> durations);

}  // namespace wavtune::commands
