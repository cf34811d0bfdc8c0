#pragma once

#include "core/launch/job/job.h"

namespace wavtune::launch {

// What HF's commands can ask for, and only the prepared job can check or carry out.

/// Takes the starting vocabulary from `tokenizer_name_or_path`, if that is another folder than the model's.
void takeOtherTokenizer(Job& job);

/// With another tokenizer the head's rows are not in the vocabulary's order, so each goes to its own token.
void matchHeadToOtherTokenizer(Job& job);

/// A DeepSpeed scheduler has its own count of steps. Throws InputError if the given epochs contradict it.
void checkScheduledLength(const config::Options& options, int64_t totalSteps, Reporter& reporter);

}  // namespace wavtune::launch
