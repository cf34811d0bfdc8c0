#include "core/eval/analysis/evaluation.h"

#include "core/base/error.h"
#include "core/train/run/run_folder.h"
#include "core/train/run/run_summary.h"

namespace wavtune {
namespace {

/// `folder` itself if no run is at it or just above it.
fs::path runFolderAround(const fs::path& folder) {
    const bool isInside =
        !fs::exists(RunFolder(folder).events()) && fs::exists(RunFolder(folder.parent_path()).events());
    return isInside ? folder.parent_path() : folder;
}

}  // namespace

Json EvaluationFiles::options() const {
    try {
        return readJsonObject(RunFolder(runFolder).config());
    } catch (const InputError&) {
        return {};
    }
}

EvaluationFiles findEvaluation(const fs::path& path) {
    if (!fs::exists(path)) {
        throw InputError(
            "{} does not exist; name a run folder, its best/, a checkpoint or a predictions file",
            path.string());
    }
    const fs::path place = fs::canonical(path);
    if (!fs::is_directory(place)) {
        return {runFolderAround(place.parent_path()), place};
    }
    const RunFolder run(runFolderAround(place));
    run.requireKnownFormat();
    fs::path predictions = RunFolder(place).predictions();
    for (const int64_t step : run.checkpointSteps()) {
        predictions = run.checkpoint(step) == place ? run.predictionsAt(step) : predictions;
    }
    if (!fs::exists(predictions)) {
        throw InputError(
            "{0} has not been evaluated; make predictions with `wavtune eval --model_name_or_path {0} "
            "--eval_file DATA --output_dir NEW`, and name NEW",
            path.string());
    }
    return {run.root(), predictions};
}

std::vector<EvalEvent> evaluationsOfRun(const fs::path& runFolder) {
    const RunSummary run = summarizeRun(RunFolder(runFolder));
    std::vector<EvalEvent> evaluations(run.evaluations.begin(), run.evaluations.end());
    evaluations.insert(evaluations.end(), run.otherEvaluations.begin(), run.otherEvaluations.end());
    return evaluations;
}

}  // namespace wavtune
