#include "core/launch/prepare/hf_checks.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/data/labelling/labelling.h"
#include "core/speech/model_files.h"
#include "core/speech/wav2vec2/adapter_files.h"

namespace wavtune::launch {
namespace {

bool hasOtherTokenizer(const Job& job) {
    return !job.resumes && job.options.has("tokenizer_name_or_path") &&
           job.options.value("tokenizer_name_or_path") != job.options.value("model_name_or_path");
}

}  // namespace

void takeOtherTokenizer(Job& job) {
    if (!hasOtherTokenizer(job)) {
        return;
    }
    const std::string folder = job.options.text("tokenizer_name_or_path");
    job.startingVocabulary =
        speech::Vocabulary::load(folder, std::nullopt, job.options.text("target_language"));
    if (!job.startingVocabulary) {
        throw InputError(
            "--tokenizer_name_or_path {} is not a folder with a vocab.json; put a hub model's vocab.json and "
            "tokenizer_config.json in a folder, and give that",
            folder);
    }
}

void matchHeadToOtherTokenizer(Job& job) {
    if (!hasOtherTokenizer(job)) {
        return;
    }
    const std::optional<int64_t> rows =
        speech::storedHeadRows(*speech::openWeightsFor(job.weightsFolder, job.model.language));
    const std::optional<speech::Vocabulary> own =
        speech::Vocabulary::load(job.weightsFolder, rows, job.model.language);
    for (int64_t id = 0; id < std::ssize(job.headRows); ++id) {
        // A model that was saved without its tokenizer is being given it back.
        const int64_t samePlace = job.headRows[id] < rows.value_or(0) ? job.headRows[id] : -1;
        job.headRows[id] =
            own ? data::matchingClass(*own, job.model.vocabulary, job.model.vocabulary.token(id)).value_or(-1)
                : samePlace;
    }
}

void checkScheduledLength(const config::Options& options, int64_t totalSteps, Reporter& reporter) {
    const Json& settings = options.value("lr_scheduler_kwargs");
    const Json scheduled = settings.is_object() ? settings.value("total_num_steps", Json()) : Json();
    if (scheduled.is_null() || scheduled == totalSteps) {
        return;
    }
    if (options.isGiven("num_train_epochs") && options.integer("max_steps") <= 0) {
        throw InputError(
            "the scheduler's total_num_steps, {}, contradicts --num_train_epochs {}, which makes {}; make it "
            "\"auto\" in the DeepSpeed file, or leave one out",
            scheduled.get<double>(), options.number("num_train_epochs"), countOf(totalSteps, "update"));
    }
    reporter.warning(
        fmt::format("The learning rate falls over {} updates (total_num_steps), and the run has {}.",
                    scheduled.get<double>(), totalSteps));
}

}  // namespace wavtune::launch
