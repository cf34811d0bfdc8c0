#include "core/config/hf_flags.h"

#include <algorithm>

namespace wavtune::config {
namespace {

/// Flags that share a fate and the words for it.
struct FlagFamily {
    FlagFate fate;
    std::string_view help;
    std::vector<std::string_view> switches;  ///< alone, or with true or false
    std::vector<std::string_view> valued;
    std::vector<std::string_view> lists;  ///< with any number of words
    std::vector<std::string_view> files;  ///< a JSON object, or a file of one
    std::vector<std::string_view> harmless;
};

std::vector<FlagFamily> flagFamilies() {
    using enum FlagFate;
    // clang-format off
    return {
        {.fate = Translated, .help = "simple is --zero_stage 1, zero_dp_2 is 2 and zero_dp_3 is 3; offload adds CPU offload",
         .lists = {"sharded_ddp"}},
        {.fate = Translated,
         .help = "full_shard is --zero_stage 3, shard_grad_op is 2 and no_shard is 0; offload adds CPU offload",
         .lists = {"fsdp"}},
        {.fate = Translated,
         .help = "reshard_after_forward gives the ZeRO stage, cpu_offload the offload, and activation_checkpointing "
                 "--gradient_checkpointing", .files = {"fsdp_config"}},
        {.fate = Translated, .help = "--devices cpu", .switches = {"use_cpu", "no_cuda"}},
        {.fate = Translated, .help = "--eval_strategy steps", .switches = {"evaluate_during_training"}},
        {.fate = Translated, .help = "--token, or with true the stored token", .lists = {"use_auth_token"}},
        {.fate = Translated, .help = "must agree with the metric: error rates and the loss are best when lowest",
         .switches = {"greater_is_better"}},
        {.fate = Translated, .help = "must equal --seed, which also decides the order of the clips", .valued = {"data_seed"}},
        {.fate = Translated, .help = "must equal --model_name_or_path, whose folder gives the config and the preprocessor",
         .valued = {"config_name", "feature_extractor_name"}},

        {.fate = NotNeeded, .help = "audio is decoded while training goes on, with no step to prepare or cache it",
         .switches = {"overwrite_cache"}, .valued = {"preprocessing_num_workers"}},
        {.fate = NotNeeded, .help = "audio is always resampled to the model's rate",
         .switches = {"target_feature_extractor_sampling_rate"}},
        {.fate = NotNeeded, .help = "clips are never padded, so there is nothing to mask", .switches = {"attention_mask"}},
        {.fate = NotNeeded, .help = "a clip too short for its text is set aside, so no loss is infinite",
         .switches = {"ctc_zero_infinity"}},
        {.fate = NotNeeded, .help = "the head is always fitted to the vocabulary or the labels",
         .switches = {"ignore_mismatched_sizes"}},
        {.fate = NotNeeded, .help = "--vocab decides whether a language's vocabulary is built anew, and the recipe does so",
         .switches = {"overwrite_lang_vocab"}},
        {.fate = NotNeeded, .help = "no code from a model or dataset is ever run", .switches = {"trust_remote_code"}},
        {.fate = NotNeeded, .help = "lengths come from the audio files, and columns are found by name",
         .switches = {"remove_unused_columns"}, .valued = {"length_column_name"}, .lists = {"label_names"}},
        {.fate = NotNeeded, .help = "threads decode the next update's audio, in order, without loader processes",
         .switches = {"dataloader_pin_memory", "dataloader_persistent_workers", "dataloader_in_order"},
         .valued = {"dataloader_prefetch_factor", "dataloader_multiprocessing_context"}},
        {.fate = NotNeeded, .help = "every evaluation gives the loss and all the scores, and keeps every prediction",
         .switches = {"prediction_loss_only", "include_inputs_for_metrics"}, 
         .lists = {"eval_metrics", "include_for_metrics"}},
        {.fate = NotNeeded, .help = "evaluation decodes each clip at once, and never piles up logits",
         .switches = {"eval_do_concat_batches", "eval_use_gather_object", "batch_eval_metrics"},
         .valued = {"eval_accumulation_steps"}},
        {.fate = NotNeeded, .help = "the speech scripts ignore it; --test_file scores the final model on more data",
         .switches = {"do_predict"}},
        {.fate = NotNeeded, .help = "--precision sets the arithmetic of training and evaluation, and the weights stay fp32",
         .switches = {"fp16_full_eval", "bf16_full_eval", "tf32"},
         .valued = {"fp16_opt_level", "fp16_backend", "half_precision_backend"}},
        {.fate = NotNeeded, .help = "an update is split into micro-batches that fit, and split again if memory runs out",
         .switches = {"auto_find_batch_size"}, .valued = {"torch_empty_cache_steps"}},
        {.fate = NotNeeded, .help = "whole blocks are recomputed, in a way that suits LayerDrop and several ranks",
         .valued = {"gradient_checkpointing_kwargs", "activation_checkpointing_kwargs"}},
        {.fate = NotNeeded, .help = "all ranks follow one schedule, a block at a time, over NCCL on GPUs and Gloo on CPUs",
         .switches = {"ddp_find_unused_parameters", "ddp_broadcast_buffers", "ddp_static_graph"},
         .valued = {"ddp_bucket_cap_mb", "ddp_backend", "xpu_backend", "local_rank", "fsdp_min_num_params",
                    "fsdp_transformer_layer_cls_to_wrap"}},
        {.fate = NotNeeded, .help = "an update's clips are chosen once and partitioned among the ranks, and its loss is over them all",
         .switches = {"average_tokens_across_devices", "dispatch_batches"}, .valued = {"accelerator_config"}},
        {.fate = NotNeeded, .help = "the trainer is compiled already, with its own fused kernels",
         .switches = {"torch_compile", "use_liger_kernel", "jit_mode_eval", "use_ipex"},
         .valued = {"torch_compile_backend", "torch_compile_mode", "torchdynamo", "liger_kernel_config"}},
        {.fate = NotNeeded, .help = "these models have no use for it",
         .switches = {"use_cache", "use_legacy_prediction_loop", "tpu_metrics_debug"},
         .valued = {"past_index", "ray_scope", "neftune_noise_alpha"}},
        {.fate = NotNeeded, .help = "every random choice follows from the seed and the step", .switches = {"full_determinism"}},
        {.fate = NotNeeded, .help = "a resumed run goes straight to its place in the data, with all its state",
         .switches = {"ignore_data_skip", "restore_callback_states_from_checkpoint"}},
        {.fate = NotNeeded,
         .help = "rank 0 writes each checkpoint whole, as safetensors with the optimizer's state, and one on SIGTERM",
         .switches = {"save_safetensors", "save_only_model", "save_on_each_node", "enable_jit_checkpoint"}},
        {.fate = NotNeeded, .help = "events.jsonl has every update and the memory, and predictions.jsonl every transcript",
         .switches = {"verbose_logging", "disable_tqdm", "log_on_each_node", "logging_nan_inf_filter",
                      "skip_memory_metrics", "include_tokens_per_second"},
         .valued = {"log_level", "log_level_replica"}, .lists = {"debug", "include_num_input_tokens_seen"}},
        {.fate = NotNeeded, .help = "TensorBoard events go to runs/ in the run folder, whose name is the run's",
         .valued = {"logging_dir", "run_name", "project", "trackio_space_id", "trackio_bucket_id",
                    "trackio_static_space_id"}},
        {.fate = NotNeeded, .help = "nothing is uploaded, as the run folder holds paths, speakers and transcripts; `wavtune export --push_to_hub` publishes the model",
         .switches = {"push_to_hub", "hub_private_repo", "hub_always_push"},
         .valued = {"hub_model_id", "hub_strategy", "hub_token", "hub_revision", "push_to_hub_model_id",
                    "push_to_hub_organization", "push_to_hub_token"}},

        {.fate = Refused, .help = "the optimizer is AdamW with fp32 state; --offload_optimizer or --zero_stage saves its memory",
         .switches = {"adafactor"}, .valued = {"optim", "optim_args"}, .lists = {"optim_target_modules"},
         .harmless = {"adamw_torch", "adamw_torch_fused", "adamw_hf", "adamw_apex_fused"}},
        {.fate = Refused, .help = "every clip is trained on; leave it out, or trim the data with --max_train_samples",
         .switches = {"dataloader_drop_last"}},
        {.fate = Refused, .help = "give the batch of one device as --per_device_train_batch_size", .switches = {"split_batches"}},
        {.fate = Refused, .help = "no phonemiser is run; put the phonemes in the transcripts, and give --text_units phonemes", .valued = {"phoneme_language"}},
        {.fate = Refused, .help = "there is nothing to prepare; `wavtune check` decodes and checks a dataset",
         .switches = {"preprocessing_only"}},
        {.fate = Refused, .help = "the devices are NVIDIA GPUs and CPUs; choose them with --devices",
         .switches = {"use_mps_device"}, .valued = {"tpu_num_cores"}},
        {.fate = Refused, .help = "a model is split among devices with --zero_stage 3",
         .switches = {"model_parallel"}, .valued = {"parallelism_config", "mp_parameters", "tp_size"}, .harmless = {"1"}},
    };
    // clang-format on
}

std::vector<HfFlag> listHfFlags() {
    std::vector<HfFlag> flags;
    for (const FlagFamily& family : flagFamilies()) {
        for (const auto& [names, type] :
             {std::pair(&family.switches, OptionType::Flag), std::pair(&family.valued, OptionType::Text),
              std::pair(&family.lists, OptionType::List), std::pair(&family.files, OptionType::Settings)}) {
            for (const std::string_view name : *names) {
                flags.push_back({{.name = name, .type = type, .help = family.help, .saved = false},
                                 family.fate,
                                 family.harmless});
                if (name == "push_to_hub" || name == "hub_model_id" || name == "hub_private_repo" ||
                    name == "hub_token") {
                    flags.back().spec.alsoFor = {"export"};
                }
            }
        }
    }

    return flags;
}

}  // namespace

const std::vector<HfFlag>& hfFlags() {
    static const std::vector<HfFlag> kFlags = listHfFlags();
    return kFlags;
}

const HfFlag* findHfFlag(std::string_view name) {
    const auto found = std::ranges::find(hfFlags(), name, [](const HfFlag& flag) { return flag.spec.name; });
    return found == hfFlags().end() ? nullptr : &*found;
}

bool standsForOtherOptions(const OptionSpec& spec) {
    return spec.name == "recipe" || spec.name == "preset" || spec.name == "deepspeed" ||
           spec.name == "data_dir";
}

}  // namespace wavtune::config
