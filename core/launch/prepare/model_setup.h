#pragma once

#include <optional>

#include "core/config/options.h"
#include "core/data/hub/model_source.h"
#include "core/launch/job/job.h"
#include "core/speech/text/vocabulary.h"

namespace wavtune {

/// What is known of a starting model before a run fetches it.
struct ModelFacts {
    fs::path folder;  ///< empty for a hub model that has not been downloaded
    Json config;      ///< null if unknown
    std::optional<Vocabulary> vocabulary;
};

ModelSource modelSourceOf(const Options& options);

/// Looks in the folder or in the hub's cache, and makes no request. Throws InputError for what is neither a
/// hub name nor a model that can be trained.
ModelFacts inspectModel(const ModelSource& source);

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
