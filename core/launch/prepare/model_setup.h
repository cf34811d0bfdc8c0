#pragma once

#include "core/launch/job/job.h"

namespace wavtune {

bool followsRecipe(const Options& options);

/// Gives untouched options the task's defaults, unless there is a recipe.
void takeTaskDefaults(Options& options);

/// Turns `--max_steps 0` into the epochs' updates, but no fewer than Task::leastUpdates. `durations` are the
/// training clips'.
void settleLength(Options& options, const BatchPlan& plan, const std::vector<double>& durations);

/// Turns a model's config into that of the network which the options ask for: its task, adapters, LoRA and
/// regularisation. Throws InputError for options that do not suit each other or the model.
void adaptConfig(const Options& options, Json& config, bool trains);

/// Settles `--task` for the job's model, and adapts its config.
void adaptModel(Job& job, bool trains);

/// The CTC classes that a model folder has for the options' language; empty if it has none.
std::optional<Vocabulary> startingVocabularyOf(const fs::path& weightsFolder, const fs::path& tokenizerFolder,
                                               const Options& options);

/// Throws InputError unless the job's model has the head that its task needs.
void requireTrainedHead(const Job& job);

}  // namespace wavtune
