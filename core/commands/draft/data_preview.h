#pragma once

#include "core/base/reporter.h"
#include "core/commands/draft/alphabet.h"
#include "core/data/check/suspects.h"
#include "core/launch/prepare/job_data.h"
#include "core/launch/prepare/model_setup.h"

namespace wavtune::commands {

struct SetSummary {
    int64_t clips = 0;
    double seconds = 0;
    int64_t speakers = 0;

    static void fields(auto& self, auto visit) {
        visit("clips", self.clips);
        visit("seconds", self.seconds);
        visit("speakers", self.speakers);
    }
};

struct PreviewRow {
    data::Clip clip;  ///< with its text as it is trained or scored, and as it is written
    launch::DataRole role = launch::DataRole::Training;
    bool isExcluded = false;

    static void fields(auto& self, auto visit) {
        visit("clip", self.clip);
        visit("is_corrected", self.clip.isCorrected);
        visit("role", self.role);
        visit("is_excluded", self.isExcluded);
    }
};

struct Histogram {
    double binWidth = 1;  ///< the first bin starts at 0
    std::vector<int64_t> counts;

    static void fields(auto& self, auto visit) {
        visit("bin_width", self.binWidth);
        visit("counts", self.counts);
    }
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
    Histogram histogram;  ///< of trainDurations
    std::vector<AlphabetEntry> alphabet;
    speech::TextRules savedRules;  ///< the model's
    bool knowsModel = false;       ///< if not, the alphabet may still change with the model's vocabulary
    std::string obstacle;          ///< why a run would stop, though it has some clips
    std::vector<data::ClassCount> labels;  ///< empty for transcripts
    int64_t classes = 0;

    static void fields(auto& self, auto visit) {
        visit("layout", self.layout);
        visit("target", self.target);
        visit("train", self.train);
        visit("eval", self.eval);
        visit("is_held_out", self.isHeldOut);
        visit("held_out_speakers", self.heldOutSpeakers);
        visit("rows", self.rows);
        visit("problems", self.problems);
        visit("warnings", self.warnings);
        visit("notes", self.notes);
        visit("train_durations", self.trainDurations);
        visit("eval_durations", self.evalDurations);
        visit("histogram", self.histogram);
        visit("alphabet", self.alphabet);
        visit("saved_rules", self.savedRules);
        visit("knows_model", self.knowsModel);
        visit("obstacle", self.obstacle);
        visit("labels", self.labels);
        visit("classes", self.classes);
    }
};

/// Throws InputError where the run would. A model that is not at hand is taken to have no vocabulary.
DataPreview previewData(launch::JobData data, const config::Options& options, const launch::ModelFacts& model,
                        Reporter& reporter);

}  // namespace wavtune::commands
