#pragma once

#include <string_view>

#include "core/base/files.h"
#include "core/base/reporter.h"

namespace wavtune {

inline constexpr std::string_view kDemoCredit =
    "Italian prompts of the Asterisk project, recorded by Carlo Flora, CC BY 3.0";

struct DemoData {
    fs::path trainManifest;
    fs::path evalManifest;
};

/// Fetches the demo's speech into the cache if it is not there, and writes its two manifests.
DemoData prepareDemoData(Reporter& reporter);

}  // namespace wavtune
