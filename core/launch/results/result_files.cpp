#include "core/launch/results/result_files.h"

#include <numeric>

#include <fmt/format.h>

#include "core/base/format.h"
#include "core/config/places.h"
#include "core/config/starting_points.h"
#include "core/speech/scoring/class_scores.h"
#include "core/train/run/event_format.h"

namespace wavtune::launch {
namespace {

constexpr std::string_view kEvalPrefix = "eval_";

struct CardSet {
    std::string name;  ///< as NamedSet has it; empty for the evaluation data
    const std::vector<data::Clip>* clips;

    std::string title() const {
        return (name.empty() ? "evaluation" : name) +
               train::trainingCaveat(std::ranges::count_if(*clips, &data::Clip::isTrainedOn),
                                     std::ssize(*clips));
    }
};

std::string asMarkdown(std::string_view text) {
    std::string escaped;
    for (const char character : printable(text)) {
        const bool isMarkup = std::string_view(R"(\`*_[]<>#|~&$)").find(character) != std::string_view::npos;
        escaped.append(isMarkup ? 1 : 0, '\\').push_back(character);
    }
    return escaped;
}

std::string trainingDataNameOf(const config::Options& options) {
    if (options.has("train_file")) {
        return config::publicNameOf(options.text("train_file"));
    }
    const std::string config = options.text("dataset_config_name");
    return config::publicNameOf(options.text("dataset_name")) +
           (config.empty() ? "" : " " + printable(config));
}

std::string amountOf(const std::vector<data::Clip>& clips) {
    return fmt::format("{}, {}", countOf(std::ssize(clips), "clip"), formatDuration(secondsOf(clips)));
}

std::vector<CardSet> scoredSetsOf(const Job& job, const Json& results) {
    std::vector<CardSet> sets = {{"", &job.eval}};
    for (const NamedSet& set : job.otherSets) {
        sets.push_back({set.name, &set.clips});
    }
    std::erase_if(sets, [&](const CardSet& set) {
        return std::ranges::any_of(config::taskOf(job.options).metrics, [&](const config::TaskMetric& score) {
            return !results.value(keyPrefixOf(set.name) + std::string(score.name), Json()).is_number();
        });
    });
    return sets;
}

/// JSON is YAML too, and needs no rules of its own for quoting.
std::string asFrontMatter(const Json& matter) {
    std::string lines;
    for (const auto& [key, value] : matter.items()) {
        lines += fmt::format("{}: {}\n", key, toLine(value));
    }
    return "---\n" + lines + "---\n";
}

/// The name on the hub of the model that the run started from; empty if that was a folder.
std::string hubBaseOf(const config::Options& options) {
    const fs::path base = options.text("model_name_or_path");
    return base.is_absolute() ? "" : base.string();
}

Json identityOf(const speech::ModelConfig& network, const config::Options& options) {
    Json matter = {{"library_name", network.convHeadSize > 0 ? "wavtune" : "transformers"},
                   {"pipeline_tag", network.task->pipelineTag},
                   {"tags", Json::array({network.family.type, "wavtune"})}};
    if (const std::string base = hubBaseOf(options); !base.empty()) {
        matter["base_model"] = base;
    }
    return matter;
}

std::string frontMatterOf(const Job& job, const std::string& name, const Json& results) {
    const std::string_view task = config::taskOf(job.options).pipelineTag;
    Json matter = identityOf(job.config(), job.options);
    Json entries = Json::array();
    for (const CardSet& set : scoredSetsOf(job, results)) {
        Json entry = {{"task", {{"type", task}}},
                      {"dataset", {{"name", set.title()}, {"type", set.title()}}}};
        for (const config::TaskMetric& score : config::taskOf(job.options).metrics) {
            entry["metrics"].push_back(
                {{"type", score.name},
                 {"value", results.at(keyPrefixOf(set.name) + std::string(score.name))}});
        }
        entries.push_back(std::move(entry));
    }
    if (!entries.empty()) {
        matter["model-index"] = Json::array({{{"name", name}, {"results", entries}}});
    }
    return asFrontMatter(matter);
}

std::string scoreSectionOf(const Job& job, const Json& results) {
    const auto [first, second] = config::taskOf(job.options).metrics;
    std::string rows;
    for (const CardSet& set : scoredSetsOf(job, results)) {
        const std::string prefix = keyPrefixOf(set.name);
        rows += fmt::format("| {} | {} | {} | {} |\n", asMarkdown(set.title()), amountOf(*set.clips),
                            formatPercent(results.at(prefix + std::string(first.name))),
                            formatPercent(results.at(prefix + std::string(second.name))));
    }
    return rows.empty() ? "It was not evaluated.\n"
                        : fmt::format("| Data | Amount | {} | {} |\n|---|---|---|---|\n{}", first.title,
                                      second.title, rows);
}

std::string scoreSectionOf(const std::vector<ExportedForm>& forms) {
    if (!forms.front().scores) {
        return "It was not evaluated.\n";
    }
    const train::EvalEvent& first = *forms.front().scores;
    const int64_t trained = first.trainedSamples.value_or(0);
    std::string section = fmt::format(
        "Each file was scored, without a language model, on the {} that its run was evaluated on. {}\n\n| "
        "File | Scores |\n|---|---|\n",
        countOf(first.samples, trained > 0 ? "clip" : "held-out clip"),
        trained > 0 ? fmt::format("The model was trained on {} of them, so the scores are too good.", trained)
                    : "Expect more errors on other voices.");
    for (const auto& [file, scores] : forms) {
        section +=
            fmt::format("| `{}` | {} |\n", file, scores ? train::describeScores(*scores) : "not scored");
    }
    return section;
}

std::string usageOf(const speech::ModelConfig& network, bool loadsInHf, bool hasOnnx) {
    std::string usage = "```sh\nwavtune transcribe --model_name_or_path THIS_FOLDER recording.wav\n```\n";
    if (loadsInHf) {
        usage += fmt::format(
            "\nOr with transformers:\n\n```python\nfrom transformers import pipeline\n\n"
            "print(pipeline(\"{}\", model=\"THIS_FOLDER\")(\"recording.wav\"))\n```\n",
            network.task->pipelineTag);
    }
    if (hasOnnx) {
        usage += fmt::format(
            "\nThe ONNX graphs take {}, and give `logits`. The clips of a batch must have one length.\n",
            network.takesSamples()
                ? "`input_values`, [batch, samples] at 16 kHz"
                : "`input_features` as transformers' `SeamlessM4TFeatureExtractor` makes them");
    }
    if (!network.task->poolsFrames) {
        usage += hasOnnx && network.takesSamples()
                     ? "sherpa-onnx runs either with `tokens.txt`, as an Omnilingual CTC model.\n"
                     : "";
        usage +=
            "\nTo use it in ELAN, install wavtune and copy this folder into ELAN's `extensions` folder.\n";
    }
    return usage;
}

Json publicSettingsOf(const config::Options& options) {
    Json settings = Json::object();
    for (const config::OptionSpec& spec : config::optionTable()) {
        if (spec.saved && !config::namesPlaces(spec) && spec.group != config::OptionGroup::Output &&
            !spec.hasTag(config::kPersonal) && spec.name != "devices" &&
            options.value(spec.name) != spec.fallback) {
            settings[std::string(spec.name)] = options.value(spec.name);
        }
    }
    return settings;
}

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

std::string modelCardOf(const Job& job, const train::TrainingState& state, const Json& results) {
    const std::string name = config::publicNameOf(job.folder().root());
    const std::string base = config::publicNameOf(job.options.text("model_name_or_path"));
    return fmt::format(
        "{}\n# {}\n\n{}, fine-tuned with wavtune {} on {} ({}), for {} ({:.3g} epochs) on {}.{}\n\n"
        "## Scores\n\n{}\n## Settings\n\nThose that differ from wavtune's defaults:\n\n```json\n{}\n```\n",
        frontMatterOf(job, name, results), asMarkdown(name), base.empty() ? "A model" : asMarkdown(base),
        WAVTUNE_VERSION, asMarkdown(trainingDataNameOf(job.options)),
        amountOf(job.train) + (job.unlabeled.empty() ? "" : "; untranscribed: " + amountOf(job.unlabeled)),
        countOf(state.step, "update"), state.epoch, countOf(std::ssize(job.devices), "device"),
        job.config().convHeadSize > 0 ? " It has wavtune's conv head, so HF's transformers can load only its "
                                        "encoder. Run it with `wavtune transcribe`."
                                      : "",
        scoreSectionOf(job, results),
        publicSettingsOf(job.options).dump(2, ' ', false, Json::error_handler_t::replace));
}

std::string exportCardOf(const config::Options& run, const speech::ModelConfig& network,
                         const std::string& language, const std::vector<ExportedForm>& forms) {
    Json matter = identityOf(network, run);
    const bool loadsInHf = network.convHeadSize == 0 && forms.front().file == speech::kWeightsFile;
    matter["library_name"] = loadsInHf ? "transformers" : "wavtune";
    if (!language.empty()) {
        matter["language"] = language;
    }
    const std::string base = hubBaseOf(run);
    const config::ListedModel* listed = config::startingPoints().findModel(base);
    return fmt::format(
        "{}\n# A {} model\n\nIt was fine-tuned with wavtune from {}.{}\n\n## Scores\n\n{}\n## Use\n\n{}\n## "
        "Licence\n\n"
        "The starting model's licence{} applies to this model too, as do the terms of its training data.\n",
        asFrontMatter(matter), network.family.className,
        base.empty() ? "a model that is not on the hub" : asMarkdown(base),
        language.empty() ? "" : fmt::format(" Its language is {}.", asMarkdown(language)),
        scoreSectionOf(forms), usageOf(network, loadsInHf, /*hasOnnx=*/forms.size() > 1),
        listed != nullptr ? ", " + listed->licence + "," : "");
}

}  // namespace wavtune::launch
