#pragma once

#include <string_view>
#include <vector>

#include "core/base/json.h"

namespace wavtune {

/// What a model learns to predict for a clip. Readers, scores and views work on targets, and know no tasks.
enum class Target { Transcript, Label };

/// All that differs between the values of `--task`. Its head and loss are in model/network/heads/.
struct Task {
    std::string_view name;
    Target target;
    /// Whether the head gives one output for a clip instead of one for each frame. Then a long clip is
    /// cropped in training, and is never cut into chunks.
    bool poolsFrames;
    std::string_view hfClassSuffix;         ///< as in "Wav2Vec2ForCTC"
    std::string_view pipelineTag;           ///< the hub's name for the task
    std::string_view headName;              ///< of the last linear layer's tensors
    std::string_view headTitle;             ///< for messages
    std::vector<std::string_view> metrics;  ///< besides the loss; the first chooses the best model by default
    std::vector<std::string_view> ownOptions;  ///< those that other tasks refuse
    Json defaults = Json::object();            ///< options that replace HF's defaults, except under a recipe
    Json newHeadConfig = Json::object();       ///< keys of config.json for a new head, except under a recipe
};

/// The first is the default.
const std::vector<Task>& tasks();

/// `name` must be one of the choices of `--task`.
const Task& taskNamed(std::string_view name);

/// The task of the head that a model's config.json names; the default if it names none.
const Task& taskOfModel(const Json& config);

}  // namespace wavtune
