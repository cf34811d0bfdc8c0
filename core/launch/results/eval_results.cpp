#include "core/launch/results/eval_results.h"

#include "core/launch/job/job.h"
#include "core/speech/scoring/class_scores.h"

namespace wavtune::launch {
namespace {

constexpr std::string_view kEvalPrefix = "eval_";

}  // namespace

std::string keyPrefixOf(const std::string& set) {
    if (set.empty() || set == NamedSet::kAverage) {
        return std::string(kEvalPrefix);
    }
    return (set == NamedSet::kTest ? "" : std::string(kEvalPrefix)) + set + "_";
}

Json resultsOf(const train::EvalEvent& evaluation) {
    Json results = {{"step", evaluation.step}};
    const Json all = evaluation;
    for (const auto& [key, value] : all.items()) {
        const bool isErrorRate = key == "eval_wer" || key == "eval_cer";
        if (key.starts_with(kEvalPrefix) && !value.is_null() && !(isErrorRate && evaluation.accuracy)) {
            results[keyPrefixOf(evaluation.set) + key.substr(kEvalPrefix.size())] = value;
        }
    }
    return results;
}

Json detailedResultsOf(const train::EvalEvent& evaluation, const std::vector<train::Prediction>& predictions,
                       const std::optional<train::EvalEvent>& inBounds) {
    Json results = resultsOf(evaluation);
    const std::string prefix = keyPrefixOf(evaluation.set);
    const speech::ClassScores classes = train::countClasses(predictions);
    for (const std::string& name : classes.classes()) {
        if (classes.support(name) > 0) {
            results[prefix + "recall"][name] = classes.recall(name);
        }
    }
    const Json bounded = inBounds ? resultsOf(*inBounds) : Json::object();
    for (const auto& [key, value] : bounded.items()) {
        if (key.starts_with(kEvalPrefix) && key != "eval_runtime") {
            results[prefix + "in_bounds_" + key.substr(kEvalPrefix.size())] = value;
        }
    }
    return results;
}

std::optional<train::EvalEvent> scoreClipsInBounds(const std::vector<train::Prediction>& predictions,
                                                   const config::Options& options) {
    if (!options.flag("filter_eval_by_duration")) {
        return std::nullopt;
    }
    const double shortest = options.number("min_duration_in_seconds");
    const double longest = options.number("max_duration_in_seconds");
    std::vector<train::Prediction> kept;
    std::ranges::copy_if(predictions, std::back_inserter(kept), [&](const train::Prediction& one) {
        return one.duration > shortest && one.duration < longest;
    });
    return kept.empty() || kept.size() == predictions.size() ? std::nullopt
                                                             : std::optional(train::scorePredictions(kept));
}

}  // namespace wavtune::launch
