#include "core/launch/prepare/hf_checkpoint.h"

#include "core/base/error.h"
#include "core/launch/prepare/model_setup.h"
#include "core/speech/weights/weight_store.h"
#include "core/train/schedule/step_schedule.h"

namespace wavtune::launch {
namespace {

struct HfParameter {
    std::string name;
    speech::Shape shape;
    size_t block;
    bool isTrained;
    speech::HfPlace place;
};

/// optimizer.pt only numbers its tensors: those that decay in the model's order, and then the rest.
std::vector<HfParameter> parametersInHfOrder(const Job& job) {
    const speech::Trained trained = train::trainedPartOf(job.settings().freeze, /*trains=*/true);
    const speech::ModelConfig config = job.config();
    const std::vector<speech::BlockLayout> blocks = speech::layOutNetwork(config);
    std::vector<HfParameter> parameters;
    for (size_t i = 0; i < blocks.size(); ++i) {
        for (const speech::TensorLayout& tensor : blocks[i].tensors) {
            parameters.push_back({tensor.name, tensor.shape, i, blocks[i].isTrained(trained),
                                  config.architecture->hfPlaceOf(blocks[i], tensor)});
        }
    }
    std::ranges::stable_sort(parameters, {}, &HfParameter::place);
    return parameters;
}

std::string hfStateName(size_t number, const char* suffix) {
    return fmt::format("state.{}{}", number, suffix);
}

/// A parameter that has never had a gradient has no state, so only the states that there are can be checked.
bool explainsStates(const std::vector<HfParameter>& parameters, const speech::WeightStore& states) {
    size_t explained = 0;
    for (size_t i = 0; i < parameters.size(); ++i) {
        const auto state = states.shapes().find(hfStateName(i, train::kExpAvgSuffix));
        explained += state != states.shapes().end() && state->second == parameters[i].shape &&
                             states.shapes().contains(hfStateName(i, train::kExpAvgSqSuffix))
                         ? 1
                         : 0;
    }
    const auto isMean = [](const auto& state) { return state.first.ends_with(train::kExpAvgSuffix); };
    return explained > 0 && explained == static_cast<size_t>(std::ranges::count_if(states.shapes(), isMean));
}

std::vector<HfParameter> parametersOfStates(const Job& job, const speech::WeightStore& states) {
    std::vector<HfParameter> all = parametersInHfOrder(job);
    std::vector<HfParameter> trained;
    std::ranges::copy_if(all, std::back_inserter(trained), &HfParameter::isTrained);
    if (explainsStates(trained, states)) {
        return trained;
    }
    // Older versions of the Trainer number the frozen ones too.
    if (explainsStates(all, states)) {
        return all;
    }
    throw InputError(
        "{0}/{1} is not AdamW's state for the weights that these options train; freeze what that run froze, "
        "or start a new run with --model_name_or_path {0}",
        job.weightsFolder, train::kHfOptimizerFile);
}

}  // namespace

void adoptHfCheckpoint(Job& job) {
    const fs::path folder = job.weightsFolder;
    const fs::path file = train::RunFolder(folder).trainerState();
    const Json state = readJsonObject(file, NonFinite::AsNull);
    const Json step = state.value("global_step", Json());
    if (!step.is_number_unsigned()) {
        throw InputError("{} has no global_step; resume from another checkpoint", file.string());
    }
    job.state.step = step;
    for (const Json& row : state.value("log_history", Json::array())) {
        const auto isNumber = [](const Json& value) { return value.is_number(); };
        if (row.is_object() && std::all_of(row.begin(), row.end(), isNumber)) {
            job.state.logHistory.push_back(row);
        }
    }
    if (config::taskOfModel(job.model.config).target != config::Target::Transcript) {
        return;
    }
    // The scripts keep the tokenizer beside the checkpoints, and some use the starting model's.
    for (const fs::path& place :
         {folder, folder.parent_path(), fs::path(job.options.text("model_name_or_path"))}) {
        if (!place.empty() && fs::exists(place / "vocab.json")) {
            job.startingVocabulary = startingVocabularyOf(folder, place, job.options);
            job.options.set("vocab", "keep");
            return;
        }
    }
    throw InputError(
        "{} has no vocab.json, nor has the folder above it; copy that run's tokenizer files there",
        folder.string());
}

void adoptHfOptimizer(Job& job, Reporter& reporter) {
    job.state.adamSteps.assign(speech::layOutNetwork(job.config()).size(), 0);
    const fs::path file = fs::path(job.weightsFolder) / train::kHfOptimizerFile;
    if (!fs::exists(file)) {
        reporter.warning(
            fmt::format("{} has no {}, as with DeepSpeed's checkpoints, so Adam's moments start from zero.",
                        job.weightsFolder, train::kHfOptimizerFile));
        return;
    }
    const auto states = speech::openWeightFile(file);
    const std::vector<HfParameter> parameters = parametersOfStates(job, *states);
    for (size_t i = 0; i < parameters.size(); ++i) {
        // Before PyTorch 1.12 the count was no tensor.
        auto steps = static_cast<float>(job.state.step);
        if (const auto count = states->shapes().find(hfStateName(i, ".step"));
            count != states->shapes().end() && count->second.empty()) {
            states->read(count->first, {&steps, 1});
        }
        if (states->shapes().contains(hfStateName(i, train::kExpAvgSuffix))) {
            job.state.adamSteps[parameters[i].block] =
                std::clamp<int64_t>(std::llround(steps), 0, job.state.step);
        }
    }
    reporter.info(fmt::format(
        "Going on from step {} of HF's Trainer, with its optimizer's state. The clips come in another order.",
        job.state.step));
}

std::unique_ptr<speech::WeightStore> openMoments(const Job& job) {
    const fs::path folder = job.weightsFolder;
    if (!train::isHfCheckpoint(folder)) {
        return speech::openWeightFile(folder / train::kOptimizerFile);
    }
    auto moments = std::make_unique<speech::WeightView>();
    if (!fs::exists(folder / train::kHfOptimizerFile)) {
        return moments;
    }
    const std::shared_ptr<const speech::WeightStore> states =
        speech::openWeightFile(folder / train::kHfOptimizerFile);
    const std::vector<HfParameter> parameters = parametersOfStates(job, *states);
    for (size_t i = 0; i < parameters.size(); ++i) {
        for (const char* suffix : {train::kExpAvgSuffix, train::kExpAvgSqSuffix}) {
            if (states->shapes().contains(hfStateName(i, suffix))) {
                moments->add(parameters[i].name + suffix, states, hfStateName(i, suffix));
            }
        }
    }
    return moments;
}

}  // namespace wavtune::launch
