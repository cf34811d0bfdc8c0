#include "core/launch/control/side_evaluation.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "core/base/error.h"
#include "core/config/option_table.h"
#include "core/train/run/predictions.h"
#include "core/train/run/run_summary.h"

namespace wavtune::launch {
namespace {

/// The newest first.
std::map<int64_t, fs::path, std::greater<>> numberedFolders(const fs::path& parent) {
    std::map<int64_t, fs::path, std::greater<>> folders;
    std::error_code missing;
    for (const auto& entry : fs::directory_iterator(parent, missing)) {
        const std::string name = entry.path().filename();
        int number = 0;
        std::from_chars(name.data(), name.data() + name.size(), number);
        if (name == std::to_string(number)) {
            folders[number] = entry.path();
        }
    }
    return folders;
}

Json savedOptionsOf(const fs::path& runFolder) {
    const fs::path file = train::RunFolder(runFolder).config();
    return !runFolder.empty() && fs::exists(file) ? readJsonObject(file) : Json::object();
}

std::string savedText(const Json& options, const char* name) {
    const Json value = options.value(name, Json());
    return value.is_string() ? value.get<std::string>() : "";
}

SideEvaluation describeSideEvaluation(const train::RunFolder& run) {
    const auto results = readJsonObject(run.evalResults()).get<train::EvalEvent>();
    const Json options = savedOptionsOf(run.root());
    SideEvaluation side{
        run.root(),       savedText(options, "model_name_or_path"), {}, results.wer, results.samples,
        results.accuracy, results.trainedSamples.value_or(0)};
    for (const char* source : {"eval_file", "dataset_name", "train_file"}) {
        side.data = side.data.empty() ? savedText(options, source) : side.data;
    }
    if (side.data.empty()) {
        side.data = train::readPredictions(run.predictions()).at(0).audio;
        side.wer = side.accuracy = std::nullopt;
    }
    return side;
}

void passSavedOptions(const Json& options, const std::vector<std::string>& names,
                      std::vector<std::string>& arguments) {
    for (const std::string& name : names) {
        if (const Json value = options.value(name, Json()); !value.empty()) {
            arguments.push_back(fmt::format("--{}", name));
            for (const Json& item : value) {  // A value that is no list is its own only item.
                arguments.push_back(asText(item));
            }
        }
    }
}

/// The run's training data, as data to evaluate on.
Json withTrainingDataEvaluated(Json options) {
    const auto saved = [&options](const char* name) { return options.value(name, Json()); };
    options.update({{"eval_file", saved("train_file")},
                    {"eval_split_name", saved("train_file").is_null() ? saved("train_split_name") : Json()},
                    {"dataset_name", saved("train_file").is_null() ? saved("dataset_name") : Json()},
                    {"eval_holdout", 0},
                    // A run holds clips out before it counts to its limit.
                    {"max_eval_samples", saved("eval_holdout") > 0 ? Json() : saved("max_train_samples")}});
    return options;
}

std::vector<std::string> evaluationArguments(const SideRequest& request, const Json& options) {
    std::vector<std::string> arguments = {"eval"};
    passSavedOptions(options, config::optionsTagged(config::kTextRules), arguments);
    passSavedOptions(options, {"corrections"}, arguments);
    if (request.data.empty()) {
        passSavedOptions(options, config::optionsTagged(config::kEvalData | config::kReading), arguments);
        if (options.value("eval_holdout", Json()) > 0) {
            passSavedOptions(options, config::optionsTagged(config::kHoldout), arguments);
        }
    } else if (request.split.empty()) {
        arguments.push_back("--eval_file=" + request.data.string());
    } else {
        arguments.push_back("--dataset_name=" + request.data.string());
    }
    if (!request.split.empty()) {
        arguments.push_back("--eval_split_name=" + request.split);
    }
    return arguments;
}

fs::path makeNumberedFolder(const fs::path& parent) {
    if (const std::string reason = whyUnwritable(parent); !reason.empty()) {
        throw InputError("cannot write {}: {}", parent.string(), reason);
    }
    fs::create_directories(parent);
    const auto taken = numberedFolders(parent);
    int64_t number = taken.empty() ? 1 : taken.begin()->first + 1;
    while (!fs::create_directory(parent / std::to_string(number))) {  // Another window was quicker.
        ++number;
    }
    return parent / std::to_string(number);
}

}  // namespace

std::vector<SideEvaluation> listSideEvaluations(const train::ReviewFolder& review) {
    std::vector<SideEvaluation> finished;
    for (const auto& [number, folder] : numberedFolders(review.evaluations())) {
        try {
            finished.push_back(describeSideEvaluation(train::RunFolder(folder)));
        } catch (const std::exception&) {
            // It is still going, or it never finished.
        }
    }
    return finished;
}

SideCommand prepareSideEvaluation(const SideRequest& request, const train::ReviewFolder& review,
                                  const fs::path& runFolder) {
    const Json options = savedOptionsOf(runFolder);
    std::vector<std::string> arguments = evaluationArguments(
        request, request.takesTrainingData ? withTrainingDataEvaluated(options) : options);
    arguments.push_back("--model_name_or_path=" + request.model);
    passSavedOptions(options, {"cache_dir"}, arguments);
    if (request.model == savedText(options, "model_name_or_path")) {
        passSavedOptions(options, std::vector<std::string>{"model_revision", "target_language"}, arguments);
    }
    if (!request.languageModel.empty()) {
        arguments.push_back("--language_model=" + request.languageModel);
    }
    arguments.emplace_back(request.staysOnCpu ? "--devices=cpu" : "--devices=auto");
    const fs::path folder = makeNumberedFolder(review.evaluations());
    arguments.push_back("--output_dir=" + folder.string());
    return {folder, std::move(arguments)};
}

bool keepIfFinished(const fs::path& folder) {
    std::error_code leftBehind;
    const bool isFinished = fs::exists(train::RunFolder(folder).evalResults(), leftBehind);
    if (!isFinished) {
        fs::remove_all(folder, leftBehind);
    }
    return isFinished;
}

fs::path sideEvaluationHome(const fs::path& runFolder) {
    const bool canKeep =
        !runFolder.empty() && whyUnwritable(train::ReviewFolder(runFolder).evaluations()).empty();
    return canKeep ? runFolder : fs::absolute(cacheFolder());
}

std::vector<std::string> modelsToEvaluate(const fs::path& runFolder) {
    if (runFolder.empty()) {
        return {};
    }
    const std::vector<fs::path> own = train::modelsIn(train::RunFolder(runFolder));
    std::vector<std::string> models(own.begin(), own.end());
    if (std::string start = savedText(savedOptionsOf(runFolder), "model_name_or_path"); !start.empty()) {
        models.push_back(std::move(start));
    }
    return models;
}

}  // namespace wavtune::launch
