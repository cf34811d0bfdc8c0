#pragma once

#include <QString>

#include "core/train/run/events.h"
#include "core/train/run/run_state.h"
#include "core/train/run/run_summary.h"

namespace wavtune {

QString stateTitle(train::RunState state);

/// For setLook: idle, busy, good or bad.
const char* stateLook(train::RunState state);

/// See trainingCaveat.
QString caveatText(int64_t trained, int64_t clips);
QString caveatText(const train::EvalEvent& scores);

/// "WER 8.6 %", or a classifier's "accuracy 97.5 %", with its caveat.
QString headlineText(const train::EvalEvent& scores);

/// A run's name, and its best score if it has one.
QString runTitle(const train::RunSummary& run);

}  // namespace wavtune
