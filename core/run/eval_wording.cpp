#include "core/run/eval_wording.h"

#include <fmt/core.h>

#include "core/base/wording.h"

namespace wavtune {

std::string describeHeadline(const EvalEvent& evaluation) {
    return fmt::format("{} {}", evaluation.accuracy ? "accuracy" : "WER",
                       formatPercent(headlineScore(evaluation)));
}

std::string describeScores(const EvalEvent& evaluation) {
    return fmt::format("{}, {} {}", describeHeadline(evaluation), evaluation.f1 ? "F1" : "CER",
                       formatPercent(evaluation.f1.value_or(evaluation.cer)));
}

}  // namespace wavtune
