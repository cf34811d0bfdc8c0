#pragma once

#include <optional>

#include "core/config/options.h"
#include "core/data/hub/model_source.h"
#include "core/launch/job/job.h"
#include "core/speech/text/vocabulary.h"

namespace wavtune::launch {

/// What is known of a starting model before a run fetches it.
struct ModelFacts {
    fs::path folder;  ///< empty for a hub model that has not been downloaded
    Json config;      ///< null if unknown
    std::optional<speech::Vocabulary> vocabulary;

    static void fields(auto& self, auto visit) {
        visit("folder", self.folder);
        visit("config", self.config);
        visit("vocabulary", self.vocabulary);
    }
};

data::ModelSource modelSourceOf(const config::Options& options);

/// Looks in the folder or in the hub's cache, and makes no request. Throws InputError for what is neither a
/// hub name nor a model that can be trained.
ModelFacts inspectModel(const data::ModelSource& source);

bool followsRecipe(const config::Options& options);

/// Gives untouched options the task's defaults, unless there is a recipe.
void takeTaskDefaults(config::Options& options);

/// Turns `--max_steps 0` into the epochs' updates, but no fewer than Task::leastUpdates. `durations` are the
/// training clips'.
void settleLength(config::Options& options, const train::BatchPlan& plan,
                  const std::vector<double>& durations);

/// Turns a model's config into that of the network which the options ask for: its task, adapters, LoRA and
/// regularisation. Throws InputError for options that do not suit each other or the model.
void adaptConfig(const config::Options& options, Json& config, bool trains);

/// Settles `--task` for the job's model, and adapts its config.
void adaptModel(Job& job, bool trains);

/// The CTC classes that a model folder has for the options' language; empty if it has none.
std::optional<speech::Vocabulary> startingVocabularyOf(const fs::path& weightsFolder,
                                                       const fs::path& tokenizerFolder,
                                                       const config::Options& options);

/// Throws InputError unless the job's model has the head that its task needs.
void requireTrainedHead(const Job& job);

}  // namespace wavtune::launch
