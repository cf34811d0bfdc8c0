#pragma once

#include "core/launch/job/job.h"

namespace wavtune {

class Backend;
class Collectives;

/// Carries out this rank's part of a job: trains, evaluates and, as rank 0, writes the run folder.
/// Returns false if the ranks agreed to stop early.
bool carryOut(const launch::Job& job, Backend& backend, Collectives& collectives);

}  // namespace wavtune
