#pragma once

#include <string>
#include <vector>

#include "core/train/run/events.h"

namespace wavtune::train {

/// What a run is judged by at a glance, as a fraction: its WER, or a classifier's accuracy.
inline double headlineScore(const EvalEvent& evaluation) {
    return evaluation.accuracy.value_or(evaluation.wer);
}

/// The same so that lower is better.
inline double headlineError(const EvalEvent& evaluation) {
    return evaluation.accuracy ? 1 - *evaluation.accuracy : evaluation.wer;
}

/// What follows every score on clips of which the model was trained on `trained`: " (training data)",
/// " (3 of 20 clips are training data)", or nothing.
std::string trainingCaveat(int64_t trained, int64_t clips);
std::string trainingCaveat(const EvalEvent& evaluation);

/// "WER 8.63 %", or "accuracy 97.00 %"
std::string describeHeadline(const EvalEvent& evaluation);

/// "WER 8.63 %, CER 3.19 %", or "accuracy 97.00 %, F1 96.98 %"
std::string describeScores(const EvalEvent& evaluation);

/// The total seconds of one update.
double secondsOf(const ProfileEvent& profile);

/// "1250.0 ms, 12.5 %"
std::string describeShare(const TimeShare& share, const ProfileEvent& profile);

/// A heading, and a line for each part.
std::vector<std::string> describeProfile(const ProfileEvent& profile);

/// Why the state of a run that began so is unknown, and what to do.
std::string describeAbsence(const StartEvent& start);

}  // namespace wavtune::train
