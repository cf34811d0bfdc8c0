#pragma once

#include "core/commands/draft/data_preview.h"
#include "core/train/memory/memory_plan.h"

namespace wavtune {

/// The memory plan that a run would make now. The model's config must be known.
MemoryPlan planDraft(const Options& options, const ModelFacts& model, const DataPreview& data,
                     const std::vector<Device>& devices);

}  // namespace wavtune
