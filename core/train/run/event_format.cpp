#include "core/train/run/event_format.h"

#include <fmt/core.h>

#include "core/base/format.h"

namespace wavtune::train {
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

std::string describeAbsence(const StartEvent& start) {
    return printable(
        fmt::format("This is a copy or a mount of a run that was started on {}, in {}. It shows no end, so "
                    "the run may still "
                    "be going. Look there, and resume it there.",
                    start.origin.host, fs::path(start.origin.log).parent_path().string()));
}

double secondsOf(const ProfileEvent& profile) {
    double seconds = 0;
    for (const TimeShare& share : profile.parts) {
        seconds += share.seconds;
    }
    return seconds;
}

std::string describeShare(const TimeShare& share, const ProfileEvent& profile) {
    return fmt::format("{:.1f} ms, {:4.1f} %", 1000 * share.seconds,
                       100 * share.seconds / secondsOf(profile));
}

std::vector<std::string> describeProfile(const ProfileEvent& profile) {
    std::vector<std::string> lines = {
        fmt::format("An update takes rank 0 {:.1f} ms, as the mean of {}:", 1000 * secondsOf(profile),
                    countOf(profile.updates, "update"))};
    for (const TimeShare& share : profile.parts) {
        lines.push_back(fmt::format("  {:<24}{:>20}", share.part, describeShare(share, profile)));
    }
    return lines;
}

}  // namespace wavtune::train
