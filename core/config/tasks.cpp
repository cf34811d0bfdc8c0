#include "core/config/tasks.h"

#include <algorithm>

namespace wavtune::config {

const std::vector<Task>& tasks() {
    static const std::vector<Task> table = {
        {.name = "ctc",
         .title = "Transcripts",
         .target = Target::Transcript,
         .poolsFrames = false,
         .hfClassSuffix = "ForCTC",
         .pipelineTag = "automatic-speech-recognition",
         .headName = kCtcLinear,
         .headTitle = "CTC head",
         .metrics = {{{"wer", "WER"}, {"cer", "CER"}}},
         .ownOptions = {"target_language", "conv_head_size"}},
        {.name = "classification",
         .title = "Classes",
         .target = Target::Label,
         .poolsFrames = true,
         .hfClassSuffix = "ForSequenceClassification",
         .pipelineTag = "audio-classification",
         .headName = "classifier",
         .headTitle = "classifier",
         .metrics = {{{"accuracy", "Accuracy"}, {"f1", "Macro F1"}}},
         .ownOptions = {"use_weighted_layer_sum", "class_weights", "label_smoothing_factor"},
         // With the defaults of CTC, it may collapse to one class.
         .defaults = {{"learning_rate", 1e-4},
                      {"adam_beta2", 0.98},
                      {"layerdrop", 0},
                      {"mask_time_prob", 0},
                      {"warmup_ratio", 0.1}},
         // The last layer of a model that was trained with CTC encodes little but letters.
         .newHeadConfig = {{"use_weighted_layer_sum", true}},
         .leastUpdates = 200},
    };
    return table;
}

const Task& taskNamed(std::string_view name) {
    return *std::ranges::find(tasks(), name, &Task::name);
}

const Task& taskOfModel(const Json& config) {
    for (const Json& name : config.value("architectures", Json())) {
        for (const Task& task : tasks()) {
            if (name.is_string() && name.get<std::string>().ends_with(task.hfClassSuffix)) {
                return task;
            }
        }
    }
    return tasks().front();
}

}  // namespace wavtune::config
