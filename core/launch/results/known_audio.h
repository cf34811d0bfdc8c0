#pragma once

#include "core/data/clips/locate.h"
#include "core/launch/job/job.h"

namespace wavtune::launch {

/// Notes the content of some of the job's recordings, spread over each set. That is enough to find a corpus
/// that has moved.
void recordKnownAudio(const Job& job);

/// The recordings of a run or of a transcription, as far as its folder knows them.
std::vector<data::KnownAudio> knownAudioOf(const fs::path& folder);

}  // namespace wavtune::launch
