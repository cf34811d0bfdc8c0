// The keys of a DeepSpeed file that no option stands for.

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/launch/hf/deepspeed.h"

namespace wavtune::launch {
namespace {

struct KeyFamily {
    std::string_view reason;
    std::vector<std::string_view> branches;
};

/// Each is refused if it is switched on.
const std::vector<KeyFamily>& refusedDeepSpeedKeys() {
    static const std::vector<KeyFamily> kFamilies = {
        {"use an fp16 or bf16 block instead", {"amp.enabled", "torch_autocast.enabled"}},
        {"use --layerdrop instead", {"progressive_layer_drop.enabled"}},
        {"remove it; --train_sampling_strategy orders the clips",
         {"curriculum_learning.enabled", "data_efficiency.enabled"}},
        {"remove it; --zero_stage 3 splits a model among devices",
         {"elasticity.enabled", "tensor_parallel.enabled", "autotuning.enabled"}},
        {"nothing is quantised; remove it, or halve the traffic with --reduce_precision half",
         {"zero_optimization.zero_quantized_weights", "zero_optimization.zero_quantized_nontrainable_weights",
          "zero_optimization.zero_quantized_gradients", "quantize_training.enabled"}},
        {"the optimizer is plain AdamW; remove it", {"optimizer.params.amsgrad"}},
    };
    return kFamilies;
}

const std::vector<KeyFamily>& needlessDeepSpeedKeys() {
    static const std::vector<KeyFamily> kFamilies = {
        {"state is moved a block at a time, through pinned buffers of its size, and saved whole",
         {"zero_optimization.offload_optimizer",
          "zero_optimization.offload_param",
          "zero_optimization.cpu_offload_use_pin_memory",
          "zero_optimization.allgather_partitions",
          "zero_optimization.allgather_bucket_size",
          "zero_optimization.overlap_comm",
          "zero_optimization.reduce_scatter",
          "zero_optimization.reduce_bucket_size",
          "zero_optimization.contiguous_gradients",
          "zero_optimization.round_robin_gradients",
          "zero_optimization.sub_group_size",
          "zero_optimization.stage3_prefetch_bucket_size",
          "zero_optimization.stage3_param_persistence_threshold",
          "zero_optimization.stage3_model_persistence_threshold",
          "zero_optimization.stage3_max_live_parameters",
          "zero_optimization.stage3_max_reuse_distance",
          "zero_optimization.stage3_gather_16bit_weights_on_model_save",
          "zero_optimization.stage3_gather_fp16_weights_on_model_save",
          "zero_optimization.zero_hpz_partition_size",
          "zero_optimization.memory_efficient_linear",
          "zero_optimization.load_from_fp32_weights",
          "zero_optimization.elastic_checkpoint",
          "zero_optimization.legacy_stage1",
          "aio",
          "checkpoint",
          "sparse_gradients",
          "prescale_gradients",
          "gradient_predivide_factor",
          "disable_allgather"}},
        {"all ranks skip the same layers",
         {"zero_optimization.find_unused_parameters", "zero_optimization.ignore_unused_parameters"}},
        {"there is one AdamW, and its weights and sums are always fp32",
         {"fp16.opt_level", "fp16.auto_cast", "fp16.fp16_master_weights_and_grads", "data_types",
          "optimizer.params.torch_adam", "optimizer.legacy_fusion", "zero_allow_untested_optimizer",
          "zero_force_ds_cpu_optimizer"}},
        {"the count of overflows starts anew when the loss scale doubles", {"fp16.consecutive_hysteresis"}},
        {"--gradient_checkpointing decides what is computed again", {"activation_checkpointing"}},
        {"events.jsonl and runs/ record every update",
         {"steps_per_print", "wall_clock_breakdown", "memory_breakdown", "dump_state", "flops_profiler",
          "tensorboard", "wandb", "csv_monitor", "comet", "comms_logger"}},
        {"they are switched off",
         {"amp", "torch_autocast", "progressive_layer_drop", "curriculum_learning", "data_efficiency",
          "elasticity", "autotuning", "quantize_training"}},
    };
    return kFamilies;
}

std::vector<std::string_view> knownDeepSpeedKeys() {
    std::vector<std::string_view> keys = {"zero_optimization.stage",
                                          "zero_optimization.offload_optimizer.device",
                                          "zero_optimization.offload_param.device",
                                          "fp16.enabled",
                                          "bf16.enabled",
                                          "gradient_clipping",
                                          "gradient_accumulation_steps",
                                          "train_batch_size",
                                          "train_micro_batch_size_per_gpu",
                                          "optimizer.params.weight_decay",
                                          "scheduler.params.warmup_num_steps"};
    for (const KeyFamily& family : needlessDeepSpeedKeys()) {
        keys.insert(keys.end(), family.branches.begin(), family.branches.end());
    }
    return keys;
}

}  // namespace

void reportUntakenDeepSpeedKeys(SettingsTree& file, Reporter& reporter) {
    for (const auto& [reason, keys] : refusedDeepSpeedKeys()) {
        for (const std::string_view key : keys) {
            if (file.takeFlag(std::string(key)) == true) {
                file.refuse(std::string(key), reason);
            }
        }
    }
    std::vector<std::string> keys = file.untakenKeys();
    for (const KeyFamily& family : needlessDeepSpeedKeys()) {
        std::vector<std::string> named;
        for (const std::string_view branch : family.branches) {
            const auto isUnder = [branch](const std::string& key) { return isUnderKey(key, branch); };
            for (const std::string& key : keys) {
                if (isUnder(key)) {
                    named.push_back(key.substr(isUnderKey(key, "zero_optimization") ? key.find('.') + 1 : 0));
                }
            }
            std::erase_if(keys, isUnder);
        }
        if (!named.empty()) {
            reporter.info(
                fmt::format("DeepSpeed: not needed, as {}: {}.", family.reason, fmt::join(named, ", ")));
        }
    }
    for (const std::string& key : keys) {
        reporter.warning(fmt::format("{} is not a setting that wavtune knows, and has no effect.{}",
                                     file.cite(key), config::suggestNearest(key, knownDeepSpeedKeys())));
    }
}

bool isDeepSpeedConfig(const Json& config) {
    const auto hasBlock = [&config](const char* key) { return config.value(key, Json()).is_object(); };
    const auto has = [&config](const char* key) { return config.contains(key); };
    return std::ranges::any_of(std::array{"fp16", "bf16", "optimizer", "scheduler"}, hasBlock) ||
           std::ranges::any_of(std::array{"zero_optimization", "train_micro_batch_size_per_gpu",
                                          "train_batch_size", "gradient_clipping", "steps_per_print"},
                               has);
}

}  // namespace wavtune::launch
