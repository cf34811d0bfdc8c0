#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "core/base/json.h"

namespace wavtune::config {

/// What a model learns to predict for a clip. Readers, scores and views work on targets, and know no tasks.
enum class Target { Transcript, Label };

/// HF's name for the linear layer of a CTC head.
inline constexpr std::string_view kCtcLinear = "lm_head";

/// A score besides the loss.
struct TaskMetric {
    std::string_view name;  ///< as in `--metric_for_best_model`
    std::string_view title;
};

/// All that differs between the values of `--task`. Its head and loss are in model/network/heads/.
struct Task {
    std::string_view name;
    std::string_view title;  ///< in the window
    Target target;
    /// Whether the head gives one output for a clip instead of one for each frame. Then a long clip is
    /// cropped in training, and is never cut into chunks.
    bool poolsFrames;
    std::string_view hfClassSuffix;            ///< as in "Wav2Vec2ForCTC"
    std::string_view pipelineTag;              ///< the hub's name for the task
    std::string_view headName;                 ///< of the last linear layer's tensors
    std::string_view headTitle;                ///< for messages
    std::array<TaskMetric, 2> metrics;         ///< the first chooses the best model by default
    std::vector<std::string_view> ownOptions;  ///< those that other tasks refuse
    Json defaults = Json::object();            ///< options that replace HF's defaults, except under a recipe
    Json newHeadConfig = Json::object();       ///< keys of config.json for a new head, except under a recipe
    /// Unless a length is given, a run has this many updates or more: a few epochs of a small corpus are too
    /// few.
    int64_t leastUpdates = 0;
};

/// The first is the default.
const std::vector<Task>& tasks();

/// `name` must be one of the choices of `--task`.
const Task& taskNamed(std::string_view name);

/// The task of the head that a model's config.json names; the default if it names none.
const Task& taskOfModel(const Json& config);

}  // namespace wavtune::config
