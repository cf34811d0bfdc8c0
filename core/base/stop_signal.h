#pragma once

#include <array>
#include <csignal>

namespace wavtune {

/// SIGHUP is among them so that a dropped SSH connection loses no work.
inline constexpr std::array kStopSignals = {SIGINT, SIGTERM, SIGHUP};

/// Asks a run for a checkpoint after the update that it is making.
inline constexpr int kSaveSignal = SIGUSR1;

/// kStopSignals and kSaveSignal.
sigset_t caughtSignals();

/// Turns kStopSignals and kSaveSignal into requests that long work polls for. Under nohup, SIGHUP stays
/// ignored.
void catchStopSignals();

/// The signal that asked for a stop, or 0.
int stopSignal();

/// Whether the request has been repeated, which means "do not wait".
bool stopIsUrgent();

void throwIfStopped();

/// Whether kSaveSignal has come since the last call.
bool takeSaveRequest();

}  // namespace wavtune
