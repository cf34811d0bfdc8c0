#pragma once

#include "core/base/reporter.h"
#include "core/data/check/suspects.h"
#include "core/launch/prepare/job_data.h"
#include "core/launch/prepare/model_setup.h"

namespace wavtune::commands {

struct SetSummary {
    int64_t clips = 0;
    double seconds = 0;
    int64_t speakers = 0;
};

struct PreviewRow {
    data::Clip clip;  ///< with its text as it is trained or scored
    std::string written;
    launch::DataRole role = launch::DataRole::Training;
};

struct CharacterCount {
    char32_t character = 0;
    int64_t count = 0;
    bool isRare = false;  ///< too few to learn from, and far fewer than the rest: often a typing error
    bool isIgnored = false;
};

struct Histogram {
    double binWidth = 1;  ///< the first bin starts at 0
    std::vector<int64_t> counts;
};

/// The data as a run with these options would see it.
struct DataPreview {
    std::string layout;
    config::Target target = config::Target::Transcript;
    SetSummary train;
    SetSummary eval;
    bool isHeldOut = false;
    int64_t heldOutSpeakers = 0;
    std::vector<PreviewRow> rows;
    std::vector<data::Problem> problems;
    std::vector<data::Problem> warnings;  ///< about rows that are used, by kind
    std::vector<Note> notes;
    std::vector<double> trainDurations;
    std::vector<double> evalDurations;
    Histogram histogram;                     ///< of trainDurations
    std::vector<CharacterCount> alphabet;    ///< of the training text, rarest first
    std::vector<std::string> charsToIgnore;  ///< the options', else those saved with the model
    std::vector<data::ClassCount> labels;    ///< empty for transcripts
    int64_t classes = 0;
};

/// Throws InputError where the run would. A model that is not at hand is taken to have no vocabulary.
DataPreview previewData(launch::JobData data, const config::Options& options, const launch::ModelFacts& model,
                        Reporter& reporter);

/// The value of `chars_to_ignore` with one character more or less, in either case.
std::vector<std::string> withCharacterIgnored(const std::vector<std::string>& ignored, char32_t character,
                                              bool isIgnored);

}  // namespace wavtune::commands
