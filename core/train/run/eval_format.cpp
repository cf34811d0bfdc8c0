#include "core/train/run/eval_format.h"

#include <fmt/core.h>

#include "core/base/format.h"

namespace wavtune {
namespace {

std::string bareHeadline(const EvalEvent& evaluation) {
    return fmt::format("{} {}", evaluation.accuracy ? "accuracy" : "WER",
                       formatPercent(headlineScore(evaluation)));
}

}  // namespace

std::string trainingCaveat(int64_t trained, int64_t clips) {
    if (trained == 0) {
        return {};
    }
    return trained == clips ? " (training data)"
                            : fmt::format(" ({} of {} clips {} training data)", trained, clips,
                                          trained == 1 ? "is" : "are");
}

std::string trainingCaveat(const EvalEvent& evaluation) {
    return trainingCaveat(evaluation.trainedSamples.value_or(0), evaluation.samples);
}

std::string describeHeadline(const EvalEvent& evaluation) {
    return bareHeadline(evaluation) + trainingCaveat(evaluation);
}

std::string describeScores(const EvalEvent& evaluation) {
    return fmt::format("{}, {} {}{}", bareHeadline(evaluation), evaluation.f1 ? "F1" : "CER",
                       formatPercent(evaluation.f1.value_or(evaluation.cer)), trainingCaveat(evaluation));
}

}  // namespace wavtune
