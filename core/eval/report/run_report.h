#pragma once

#include "core/base/reporter.h"
#include "core/eval/analysis/evaluation.h"

namespace wavtune::eval {

struct ReportRequest {
    /// A run, and the evaluation to analyse. A run that has none gets its curves and settings.
    EvaluationFiles evaluation;
    bool holdsAudio = true;

    static void fields(auto& self, auto visit) {
        visit("evaluation", self.evaluation);
        visit("holds_audio", self.holdsAudio);
    }
};

/// Writes one HTML file that needs nothing else. A clip that cannot be read gets a warning, and no player.
void writeRunReport(const ReportRequest& request, const fs::path& file, Reporter& reporter);

}  // namespace wavtune::eval
