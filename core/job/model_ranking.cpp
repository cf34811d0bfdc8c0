#include "core/job/model_ranking.h"

#include <cmath>

#include "core/base/error.h"

namespace wavtune {

Metric::Metric(const Options& options) : name_(options.text("metric_for_best_model")) {
    const bool classifies = options.text("task") == "classification";
    if (name_.empty()) {
        name_ = classifies ? "accuracy" : "wer";
    } else if (name_.starts_with("eval_")) {
        name_.erase(0, name_.find('_') + 1);
    }
    if (name_ != "loss" && classifies != (name_ == "accuracy" || name_ == "f1")) {
        throw InputError("--task {} has no {}; choose --metric_for_best_model {} or loss",
                         options.text("task"), name_, classifies ? "accuracy, f1" : "wer, cer");
    }
}

double Metric::valueOf(const EvalEvent& evaluation) const {
    return name_ == "wer"        ? evaluation.wer
           : name_ == "cer"      ? evaluation.cer
           : name_ == "accuracy" ? evaluation.accuracy.value_or(NAN)
           : name_ == "f1"       ? evaluation.f1.value_or(NAN)
                                 : evaluation.loss;
}

double Metric::costOf(const EvalEvent& evaluation) const {
    return (name_ == "accuracy" || name_ == "f1" ? -1 : 1) * valueOf(evaluation);
}

bool hasStalled(const Json& logHistory, const Options& options) {
    const Metric metric(options);
    double lowest = INFINITY;
    int64_t inVain = 0;
    for (const Json& row : logHistory) {
        if (row.contains("eval_" + metric.name()) && row.value("step", Json()) > 0) {
            const double cost = metric.costOf(row.get<EvalEvent>());
            inVain = lowest - cost > options.number("early_stopping_threshold") ? 0 : inVain + 1;
            lowest = std::fmin(lowest, cost);
        }
    }
    const int64_t patience = options.integer("early_stopping_patience");
    return patience > 0 && inVain >= patience;
}

std::optional<KeptModel> KeptModel::at(const fs::path& folder, const std::string& fingerprint) {
    const fs::path file = RunFolder(folder).evalResults();
    const Json results = fs::exists(file) ? readJsonObject(file) : Json::object();
    if (results.value(kDataFingerprintKey, Json()) != fingerprint) {
        return std::nullopt;
    }
    return KeptModel{folder, results.get<EvalEvent>()};
}

std::vector<KeptModel> modelsToAverage(const RunFolder& run, const Metric& metric,
                                       const std::string& fingerprint) {
    std::vector<KeptModel> models;
    std::error_code missing;
    for (const auto& entry : fs::directory_iterator(run.keptForAverage(0).parent_path(), missing)) {
        if (auto model = KeptModel::at(entry.path(), fingerprint)) {
            models.push_back(std::move(*model));
        }
    }
    std::ranges::sort(models, {}, [&](const KeptModel& model) {
        return std::pair(metric.costOf(model.scores), model.scores.step);
    });
    return models;
}

}  // namespace wavtune
