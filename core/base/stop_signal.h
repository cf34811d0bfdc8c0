#pragma once

namespace wavtune {

/// Turns SIGINT and SIGTERM into a request that long work polls for.
void catchStopSignals();

/// The signal that asked for a stop, or 0.
int stopSignal();

/// How many such signals have come; a second one means "do not wait".
int stopSignalCount();

void throwIfStopped();

}  // namespace wavtune
