#include "core/launch/results/model_ranking.h"

#include <cmath>

#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/data/clips/audio_fingerprint.h"

namespace wavtune::launch {
namespace {

Json resultsIn(const fs::path& modelFolder) {
    const fs::path file = train::RunFolder(modelFolder).evalResults();
    return fs::exists(file) ? readJsonObject(file) : Json::object();
}

std::vector<fs::path> foldersKeptForAverage(const train::RunFolder& run) {
    return entriesIn(run.keptForAverage(0).parent_path());
}

std::string fingerprintIn(const fs::path& modelFolder) {
    return asText(resultsIn(modelFolder).value(kDataFingerprintKey, Json()));
}

}  // namespace

Metric::Metric(const config::Options& options)
    : name_(options.text("metric_for_best_model")), isNamed_(!name_.empty()) {
    const config::Task& task = config::taskOf(options);
    if (name_.empty()) {
        name_ = task.metrics.front().name;
    } else if (name_.starts_with("eval_")) {
        name_.erase(0, name_.find('_') + 1);
    }
    if (name_ != "loss" && std::ranges::count(task.metrics, name_, &config::TaskMetric::name) == 0) {
        throw InputError("--task {} has no {}; choose --metric_for_best_model {}, {} or loss", task.name,
                         name_, task.metrics[0].name, task.metrics[1].name);
    }
}

double Metric::valueOf(const train::EvalEvent& evaluation) const {
    return name_ == "wer"        ? evaluation.wer
           : name_ == "cer"      ? evaluation.cer
           : name_ == "accuracy" ? evaluation.accuracy.value_or(NAN)
           : name_ == "f1"       ? evaluation.f1.value_or(NAN)
                                 : evaluation.loss;
}

double Metric::costOf(const train::EvalEvent& evaluation) const {
    if (!isNamed_) {
        return train::defaultCostOf(evaluation);
    }
    return (name_ == "accuracy" || name_ == "f1" ? -1 : 1) * valueOf(evaluation);
}

bool hasStalled(const Json& logHistory, const config::Options& options) {
    const Metric metric(options);
    double lowest = INFINITY;
    int64_t sinceImprovement = 0;
    for (const Json& row : logHistory) {
        if (row.contains("eval_" + metric.name()) && row.value("step", Json()) > 0) {
            const double cost = metric.costOf(row.get<train::EvalEvent>());
            lowest = row.contains(kRescoredKey) ? INFINITY : lowest;
            sinceImprovement =
                lowest - cost > options.number("early_stopping_threshold") ? 0 : sinceImprovement + 1;
            lowest = std::fmin(lowest, cost);
        }
    }
    const int64_t patience = options.integer("early_stopping_patience");
    return patience > 0 && sinceImprovement >= patience;
}

std::string scoresFingerprintOf(const Job& job) {
    std::string fingerprint = job.state.dataFingerprint + fingerprintOf(job.eval, job.model.vocabulary) +
                              data::audioFingerprintOf(job.eval);
    for (const std::string& name : config::optionsTagged(config::kDecoding | config::kHotWords)) {
        if (const Json& value = job.options.value(name); value != config::requireOption(name).fallback) {
            fingerprint +=
                fmt::format("{:x}", RandomKey().named(name.c_str()).named(toLine(value).c_str()).bits());
        }
    }
    return fingerprint;
}

bool holdsBestOfOtherData(const Job& job) {
    const train::RunFolder best(job.folder().best());
    return fs::exists(best.evalResults()) &&
           !fingerprintIn(best.root()).starts_with(job.state.dataFingerprint);
}

std::vector<fs::path> modelsToScoreAgain(const Job& job) {
    if (job.train.empty() || job.eval.empty() || !fs::exists(job.folder().best())) {
        return {};
    }
    std::vector<fs::path> folders = foldersKeptForAverage(job.folder());
    folders.push_back(job.folder().best());
    std::erase_if(folders, [&job](const fs::path& folder) {
        const std::string own = fingerprintIn(folder);
        return own == job.scoresFingerprint || !own.starts_with(job.state.dataFingerprint);
    });
    return folders;
}

std::optional<KeptModel> KeptModel::at(const fs::path& folder, const std::string& fingerprint) {
    const Json results = resultsIn(folder);
    if (results.value(kDataFingerprintKey, Json()) != fingerprint) {
        return std::nullopt;
    }
    return KeptModel{folder, results.get<train::EvalEvent>()};
}

std::vector<KeptModel> modelsToAverage(const train::RunFolder& run, const Metric& metric,
                                       const std::string& fingerprint) {
    std::vector<KeptModel> models;
    for (const fs::path& folder : foldersKeptForAverage(run)) {
        if (auto model = KeptModel::at(folder, fingerprint)) {
            models.push_back(std::move(*model));
        }
    }
    std::ranges::sort(models, {}, [&](const KeptModel& model) { return metric.placeOf(model.scores); });
    return models;
}

}  // namespace wavtune::launch
