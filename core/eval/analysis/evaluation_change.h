#pragma once

#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/eval/analysis/bootstrap.h"
#include "core/eval/review/clip_set.h"

namespace wavtune::eval {

/// A clip that both evaluations have.
struct ClipChange {
    int clip = 0;            ///< the index in the later set
    std::string before;      ///< the earlier prediction, in the later reference's letter case
    int64_t wordErrors = 0;  ///< the later count minus the earlier one
    int64_t characterErrors = 0;
};

/// Compares two evaluations on the clips that they share. Both are scored against the later one's references,
/// so that a corrected reference does not look like a better model.
struct EvaluationChange {
    RateChange wer;  ///< for a classifier, the share of wrong labels
    RateChange cer;
    /// Clips are compared by word errors, then by character errors. The largest change comes first.
    std::vector<ClipChange> better;
    std::vector<ClipChange> worse;
    std::vector<ClipChange> same;
    int64_t onlyBefore = 0;  ///< clips
    int64_t onlyAfter = 0;
    int64_t changedReferences = 0;
    int64_t trainedClips = 0;  ///< shared clips that either model was trained on

    int64_t clips() const { return std::ssize(better) + std::ssize(worse) + std::ssize(same); }
};

/// Throws InputError if the two share no clip, or cannot be scored alike.
EvaluationChange compareEvaluations(const ClipSet& before, const ClipSet& after);

/// Several evaluations, on only the clips that all of them have.
struct SharedScores {
    int64_t clips = 0;
    bool setsDiffer = false;  ///< in their clips, or in the references
    struct Entry {
        Estimate wer;  ///< for a classifier, the share of wrong labels
        Estimate cer;
        int64_t trainedClips = 0;
        size_t rank = 0;      ///< from 1, as the best model of a run is chosen
        double pValue = NAN;  ///< of its difference from the first in rank, by the measure that ranks them
    };
    std::vector<Entry> entries;  ///< in the order of the files; empty if no clip is shared
    config::Target target = config::Target::Transcript;
};

/// Takes files of predictions. All are scored against the last one's references. Throws InputError if they
/// cannot be scored alike.
SharedScores scoreOnSharedClips(const std::vector<fs::path>& files);

struct SettingChange {
    std::string name;
    Json before;
    Json after;

    static void fields(auto& self, auto visit) {
        visit("name", self.name);
        visit("before", self.before);
        visit("after", self.after);
    }
};

/// Lists the differences between two runs' `run.json`. There are none if either is null.
std::vector<SettingChange> compareSettings(const Json& before, const Json& after);

/// An option's value as a person reads it; a dash if it is not set.
std::string settingText(const Json& value);

}  // namespace wavtune::eval
