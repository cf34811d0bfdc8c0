#include "core/launch/job/classes.h"

#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"

namespace wavtune::launch {
namespace {

constexpr size_t kTopLabels = 5;

std::map<std::string, int64_t> clipsByLabel(const std::vector<data::Clip>& clips) {
    std::map<std::string, int64_t> counts;
    for (const data::Clip& clip : clips) {
        if (!clip.label.empty()) {
            ++counts[clip.label];
        }
    }
    return counts;
}

std::string listLabels(const std::vector<std::string>& labels) {
    constexpr size_t kShown = 12;
    const std::span shown = std::span(labels).first(std::min(kShown, labels.size()));
    return printable(fmt::format("{:.40}{}", fmt::join(shown, ", "), labels.size() > kShown ? ", ..." : ""));
}

void warnOfUnknownLabels(const std::map<std::string, int64_t>& ids, const std::vector<data::Clip>& eval,
                         Reporter& reporter) {
    std::vector<std::string> unknown;
    for (const auto& [label, count] : clipsByLabel(eval)) {
        if (!ids.contains(label)) {
            unknown.push_back(label);
        }
    }
    if (!unknown.empty()) {
        reporter.warning(
            fmt::format("The evaluation data has {} that the model lacks, so those clips count as wrong: {}. "
                        "Check the spelling, and --label_column_name.",
                        countOf(std::ssize(unknown), "label"), listLabels(unknown)));
    }
}

std::map<std::string, int64_t> idsByName(const std::vector<std::string>& names) {
    std::map<std::string, int64_t> ids;
    for (size_t id = 0; id < names.size(); ++id) {
        ids.emplace(names[id], id);
    }
    return ids;
}

}  // namespace

void chooseClasses(Job& job, const std::vector<data::Clip>& train, const std::vector<data::Clip>& eval,
                   Reporter& reporter) {
    std::vector<std::string> names = job.config().classNames;
    const std::map<std::string, int64_t> own = idsByName(names);
    const std::map<std::string, int64_t> counts = clipsByLabel(train);
    job.headRows.resize(names.size());
    std::iota(job.headRows.begin(), job.headRows.end(), 0);
    if (!std::ranges::all_of(counts, [&](const auto& entry) { return own.contains(entry.first); })) {
        if (job.resumes) {
            throw InputError("the training data has labels that {} lacks; start a new run from that model",
                             job.weightsFolder);
        }
        names.clear();
        job.headRows.clear();
        for (const auto& [label, count] : counts) {
            names.push_back(label);
            job.headRows.push_back(own.contains(label) ? own.at(label) : -1);
        }
    }
    if (names.size() < 2) {
        throw InputError(
            "the training data has only the label '{}'; a classifier needs two or more, so check "
            "--label_column_name and --max_train_samples",
            listLabels(names));
    }
    Json& config = job.model.config;
    config.erase("num_labels");
    config["label2id"] = idsByName(names);
    config["id2label"] = Json::object();
    for (size_t id = 0; id < names.size(); ++id) {
        config["id2label"][std::to_string(id)] = names[id];
    }
    if (!train.empty()) {
        reporter.info(fmt::format("{} classes: {}.", names.size(), listLabels(names)));
    }
    warnOfUnknownLabels(idsByName(names), eval, reporter);
}

std::vector<float> classWeightsOf(const Job& job) {
    if (job.options.text("class_weights") == "none") {
        return {};
    }
    const std::map<std::string, int64_t> counts = clipsByLabel(job.train);
    const double evenShare = static_cast<double>(job.train.size()) / static_cast<double>(counts.size());
    std::vector<float> weights;
    for (const std::string& name : job.config().classNames) {
        weights.push_back(
            counts.contains(name) ? static_cast<float>(evenShare / static_cast<double>(counts.at(name))) : 0);
    }
    return weights;
}

void describeClassified(const std::vector<std::string>& classNames, std::span<const float> logProbabilities,
                        train::Prediction& prediction) {
    std::vector<size_t> order(classNames.size());
    std::iota(order.begin(), order.end(), 0);
    // A model that has diverged gives NaN, which has no order.
    std::ranges::stable_sort(order, std::greater(), [&](size_t id) {
        return std::isnan(logProbabilities[id]) ? -INFINITY : logProbabilities[id];
    });
    order.resize(std::min(order.size(), kTopLabels));
    for (const size_t id : order) {
        prediction.topLabels.push_back({classNames[id], std::exp(logProbabilities[id])});
    }
    prediction.predictedLabel = prediction.topLabels.front().label;
    prediction.confidence = prediction.topLabels.front().probability;
    if (const auto own = std::ranges::find(classNames, prediction.label); own != classNames.end()) {
        prediction.loss = -logProbabilities[own - classNames.begin()];
    }
}

}  // namespace wavtune::launch
