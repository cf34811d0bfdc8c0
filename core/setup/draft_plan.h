#pragma once

#include "core/plan/plan.h"
#include "core/setup/data_preview.h"

namespace wavtune {

/// The memory plan that a run would make now. The model's config must be known.
Plan planDraft(const Options& options, const ModelFacts& model, const DataPreview& data,
               const std::vector<Device>& devices);

}  // namespace wavtune
