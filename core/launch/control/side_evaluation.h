#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/train/run/run_folder.h"

namespace wavtune::launch {

/// An evaluation that was asked for in Review, or a transcription that 0.1.0 made there. It is a run folder
/// of its own.
struct SideEvaluation {
    fs::path folder;
    std::string model;
    std::string data;           ///< the dataset, or the first file transcribed
    std::optional<double> wer;  ///< empty for a transcription
    int64_t clips = 0;
    std::optional<double> accuracy;  ///< of a classifier
    int64_t trainedClips = 0;

    bool operator==(const SideEvaluation&) const = default;

    static void fields(auto& self, auto visit) {
        visit("folder", self.folder);
        visit("model", self.model);
        visit("data", self.data);
        visit("wer", self.wer);
        visit("clips", self.clips);
        visit("accuracy", self.accuracy);
        visit("trained_clips", self.trainedClips);
    }
};

/// The finished ones, the newest first.
std::vector<SideEvaluation> listSideEvaluations(const train::ReviewFolder& review);

struct SideRequest {
    std::string model;  ///< a folder or a hub name
    fs::path data;      ///< empty: the run's own evaluation data
    std::string split;
    bool staysOnCpu = false;         ///< else `--devices auto`
    bool takesTrainingData = false;  ///< the run's, if `data` is empty
    std::string languageModel;       ///< empty: the model's own, if it has one
    bool ranks = false;              ///< its clips are to be shown by doubt

    static void fields(auto& self, auto visit) {
        visit("model", self.model);
        visit("data", self.data);
        visit("split", self.split);
        visit("stays_on_cpu", self.staysOnCpu);
        visit("takes_training_data", self.takesTrainingData);
        visit("language_model", self.languageModel);
    }
};

struct SideCommand {
    fs::path folder;
    std::vector<std::string> arguments;  ///< of `wavtune`

    static void fields(auto& self, auto visit) {
        visit("folder", self.folder);
        visit("arguments", self.arguments);
    }
};

/// Makes a new folder in `review` for the results. References are normalised as in the run in `runFolder`, if
/// that is not empty, so that the scores compare.
SideCommand prepareSideEvaluation(const SideRequest& request, const train::ReviewFolder& review,
                                  const fs::path& runFolder);

/// Whether the evaluation in `folder` has results; if not, the folder is removed.
bool keepIfFinished(const fs::path& folder);

/// The folder whose `review/` holds a run's side evaluations: the run's own, or the cache folder if
/// `runFolder` is empty or read-only.
fs::path sideEvaluationHome(const fs::path& runFolder);

/// modelsIn the run, and then the one that it started from.
std::vector<std::string> modelsToEvaluate(const fs::path& runFolder);

}  // namespace wavtune::launch
