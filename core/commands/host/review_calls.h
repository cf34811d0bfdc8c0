#pragma once

#include "core/commands/ssh/host.h"
#include "core/eval/report/run_report.h"
#include "core/launch/control/side_evaluation.h"

// A host's evaluations, and their sound.
namespace wavtune::commands {

inline constexpr HostCall kFindEvaluation{"find_evaluation", eval::findEvaluation};
inline constexpr HostCall kModelsToEvaluate{"models_to_evaluate", launch::modelsToEvaluate};
inline constexpr HostCall kKeepIfFinished{"keep_if_finished", launch::keepIfFinished};

/// The run that this one was made from, if any, and all other known runs that have predictions.
std::pair<fs::path, std::vector<fs::path>> findBaselinesFor(const fs::path& run);
inline constexpr HostCall kFindBaselines{"find_baselines", findBaselinesFor};

/// `run` is empty for those that belong to no run.
std::vector<launch::SideEvaluation> sideEvaluationsOf(const fs::path& run);
inline constexpr HostCall kSideEvaluationsOf{"side_evaluations_of", sideEvaluationsOf};

launch::SideCommand prepareSideEvaluationOf(const fs::path& run, const launch::SideRequest& request);
inline constexpr HostCall kPrepareSideEvaluation{"prepare_side_evaluation", prepareSideEvaluationOf};

/// What decodePredictedClip gives, as 16-bit samples.
Bytes decodeToPcm(const fs::path& run, const eval::ClipKey& clip);
inline constexpr HostCall kDecodeToPcm{"decode_to_pcm", decodeToPcm};

/// Logits are too large to be fetched whole.
std::optional<eval::ClipInside> lookInsideClipOf(const fs::path& predictions, int clip);
inline constexpr HostCall kLookInsideClip{"look_inside_clip", lookInsideClipOf};

/// The whole web page.
Bytes renderReport(const eval::ReportRequest& request, Reporter& reporter);
inline constexpr HostCall kRenderReport{"render_report", renderReport};

}  // namespace wavtune::commands
