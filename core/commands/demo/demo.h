#pragma once

#include <string_view>

#include "core/base/reporter.h"
#include "core/config/options.h"
#include "core/train/run/predictions.h"

namespace wavtune::commands {

inline constexpr std::string_view kDemoCredit =
    "Italian prompts of the Asterisk project, recorded by Carlo Flora, CC BY 3.0";

struct DemoData {
    fs::path trainManifest;
    fs::path evalManifest;
};

/// Fetches the demo's speech into the cache if it is not there, and writes its two manifests.
DemoData prepareDemoData(Reporter& reporter);

/// The settings with which an English model learns Italian in a few minutes; the data is added by the caller.
config::Options demoOptions();

/// A run folder in the cache that no earlier demo has used.
fs::path freshDemoFolder();

/// The scores of two evaluations of the same clips, and a few of their transcripts.
std::string compareBeforeAndAfter(const std::vector<train::Prediction>& before,
                                  const std::vector<train::Prediction>& after);

}  // namespace wavtune::commands
