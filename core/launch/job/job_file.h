#pragma once

#include "core/launch/job/job.h"

// How the launcher hands a job to its workers. They are of one build, so the file has no version.
// It is written and read a block at a time: a million clips are never in memory twice.
namespace wavtune {

void writeJob(const Job& job, const FileDescriptor& file);

/// Reads from the start, and leaves alone the file's position, which the workers share.
Job readJob(const FileDescriptor& file);

}  // namespace wavtune
