#include "core/train/run/eval_format.h"

#include <fmt/core.h>

#include "core/base/format.h"

namespace wavtune {
namespace {

std::string bareHeadline(const EvalEvent& evaluation) {
    return fmt::format("{} {}", evaluation.accuracy ? "accuracy" : "WER",
                       formatPercent(headlineScore(evaluation)));
}

std::string caveatFor(int64_t affected, int64_t clips, std::string_view kind) {
    if (affected == 0) {
        return {};
    }
    return affected == clips
               ? fmt::format(" ({})", kind)
               : fmt::format(" ({} of {} clips {} {})", affected, clips, affected == 1 ? "is" : "are", kind);
}

}  // namespace

std::string trainingCaveat(int64_t trained, int64_t clips) {
    return caveatFor(trained, clips, "training data");
}

std::string trainingCaveat(const EvalEvent& evaluation) {
    return trainingCaveat(evaluation.trainedSamples.value_or(0), evaluation.samples) +
           caveatFor(evaluation.tunedSamples.value_or(0), evaluation.samples, "LM tuning data");
}

std::string describeHeadline(const EvalEvent& evaluation) {
    return bareHeadline(evaluation) + trainingCaveat(evaluation);
}

std::string describeScores(const EvalEvent& evaluation) {
    return fmt::format("{}, {} {}{}", bareHeadline(evaluation), evaluation.f1 ? "F1" : "CER",
                       formatPercent(evaluation.f1.value_or(evaluation.cer)), trainingCaveat(evaluation));
}

}  // namespace wavtune
