#include "core/launch/hf/deepspeed.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"

namespace wavtune::launch {
namespace {

/// What DeepSpeed takes where a block that is there lacks a key.
constexpr int kDeepSpeedWarmupSteps = 1000;
constexpr int kDeepSpeedHysteresis = 2;
constexpr double kDeepSpeedLearningRate = 1e-3;
constexpr double kMostClipsPerUpdate = 1e9;

struct DeepSpeedScheduler {
    std::string_view name;
    std::string_view likeHfs;  ///< the --lr_scheduler_type that it does not contradict
    std::vector<std::string> numbers;
};

class DeepSpeedReader {
public:
    DeepSpeedReader(SettingsTree& file, Demands& demands, Reporter& reporter)
        : file_(file), demands_(demands), options_(demands.options()), reporter_(reporter) {}

    void readSharding() {
        const std::string stageKey = "zero_optimization.stage";
        if (const std::optional<double> stage = file_.takeNumber(stageKey)) {
            demands_.demand("zero_stage", fmt::format("{}", *stage), file_.cite(stageKey));
        } else if (file_.takeFlag("zero_optimization") == true) {
            demands_.demand("zero_stage", 1, file_.cite("zero_optimization"));
        } else if (!file_.has(stageKey)) {
            demands_.suggest("zero_stage", 0);
        }
        const std::string stage = options_.text("zero_stage");
        readOffload("offload_optimizer", {"cpu_offload"}, stage != "0");
        readOffload("offload_param", {"cpu_offload_param", "cpu_offload_params"},
                    stage == "3" || stage == "auto");
    }

    void readPrecision() {
        bool isLeftToFlags = false;
        for (const auto& [block, precision] :
             {std::pair("fp16", "fp16"), std::pair("bf16", "bf16"), std::pair("bfloat16", "bf16")}) {
            const std::string key = fmt::format("{}.enabled", block);
            const std::optional<bool> isEnabled = file_.takeFlag(key);
            isLeftToFlags |= !isEnabled && file_.has(key);
            if (isEnabled == true) {
                if (options_.givenFlags().value(precision, Json()) == false) {
                    demands_.contradict(precision, file_.cite(key));
                }
                demands_.demand("precision", precision, file_.cite(key));
            } else if (isEnabled == false && options_.text("precision") == precision) {
                if (demands_.isDemanded("precision")) {
                    demands_.contradict("precision", file_.cite(key));
                }
                demands_.suggest("precision", "fp32");
            }
        }
        if (!isLeftToFlags) {
            demands_.suggest("precision", "fp32");
        }
        if (file_.has("fp16") && options_.text("precision") == "fp16") {
            demands_.suggest("loss_scale_hysteresis", kDeepSpeedHysteresis);
        }
        for (const char* name :
             {"loss_scale", "initial_scale_power", "loss_scale_window", "min_loss_scale"}) {
            readInto(name, fmt::format("fp16.{}", name));
        }
        readInto("loss_scale_hysteresis", "fp16.hysteresis");
        if (const std::optional<std::string> type = file_.takeText("communication_data_type")) {
            demands_.demand("reduce_precision", type->ends_with("16") ? "half" : *type,
                            file_.cite("communication_data_type"));
        }
    }

    /// Before the optimizer, as DeepSpeed's schedulers overwrite its learning rate.
    void readScheduler() {
        static const std::vector<DeepSpeedScheduler> kSchedulers = {
            {"WarmupLR", "constant_with_warmup", {"warmup_min_lr"}},
            {"WarmupDecayLR", "linear", {"warmup_min_lr", "total_num_steps"}},
            {"WarmupCosineLR", "cosine", {"warmup_min_ratio", "cos_min_ratio", "total_num_steps"}}};
        const std::optional<std::string> type = takeTypeOf("scheduler");
        if (!type) {
            return;
        }
        const auto scheduler = std::ranges::find(kSchedulers, *type, [](const DeepSpeedScheduler& known) {
            return config::lowerCasedAscii(known.name);
        });
        const std::string source = file_.cite("scheduler.type");
        if (scheduler == kSchedulers.end()) {
            file_.refuse(
                "scheduler.type",
                "the schedulers are WarmupLR, WarmupDecayLR and WarmupCosineLR; or remove the block, "
                "and choose an --lr_scheduler_type");
        }
        if (options_.text("lr_scheduler_type") == scheduler->likeHfs) {
            demands_.release("lr_scheduler_type");
        }
        demands_.demand("lr_scheduler_type", scheduler->name, source);
        readInto("learning_rate", "scheduler.params.warmup_max_lr");
        readWarmup();
        Json settings = Json::object();
        for (const std::string& name : scheduler->numbers) {
            if (const std::optional<double> number = file_.takeNumber("scheduler.params." + name)) {
                settings[name] = *number;
            }
        }
        if (const std::optional<std::string> shape = file_.takeText("scheduler.params.warmup_type")) {
            settings["warmup_type"] = config::lowerCasedAscii(*shape);
        }
        // With a number of epochs instead, the two can be compared only once the data has been read.
        if (settings.contains("total_num_steps") && !endsByGivenEpochs()) {
            if (options_.integer("max_steps") <= 0) {
                demands_.release("max_steps");
            }
            readInto("max_steps", "scheduler.params.total_num_steps");
            settings.erase("total_num_steps");
        }
        if (settings.empty()) {
            demands_.suggest("lr_scheduler_kwargs", nullptr);
            return;
        }
        if (options_.value("lr_scheduler_kwargs").empty()) {
            demands_.release("lr_scheduler_kwargs");
        }
        demands_.demand("lr_scheduler_kwargs", settings, "scheduler.params in " + file_.origin());
    }

    void readOptimizer() {
        readInto("max_grad_norm", "gradient_clipping");
        const std::optional<std::string> type = takeTypeOf("optimizer");
        if (!type) {
            return;
        }
        if (*type != "adamw" && *type != "adam") {
            file_.refuse("optimizer.type", "the optimizer is AdamW; write AdamW there, or remove the block");
        }
        const std::string rateKey = "optimizer.params.lr";
        const bool isScheduled = file_.takeNumber("scheduler.params.warmup_max_lr").has_value();
        if (!isScheduled) {
            readInto("learning_rate", rateKey);
        } else if (const std::optional<double> rate = file_.takeNumber(rateKey);
                   rate && *rate != options_.number("learning_rate")) {
            reporter_.warning(fmt::format("{} has no effect, as the scheduler's warmup_max_lr replaces it.",
                                          file_.cite(rateKey)));
        }
        if (!file_.has(rateKey) && !file_.has("scheduler.params.warmup_max_lr")) {
            demands_.suggest("learning_rate", kDeepSpeedLearningRate);
        }
        readBetas();
        readInto("adam_epsilon", "optimizer.params.eps");
        readInto("weight_decay", "optimizer.params.weight_decay");
        demands_.suggest("decay_all_parameters", true);
        const std::string modeKey = "optimizer.params.adam_w_mode";
        if (file_.takeFlag(modeKey) == false && *type == "adam" && options_.number("weight_decay") > 0) {
            file_.refuse(modeKey, "weight decay is always AdamW's; remove the key, or set weight_decay to 0");
        }
        if (const std::string key = "optimizer.params.bias_correction"; file_.takeFlag(key) == false) {
            file_.refuse(key, "Adam's bias is always corrected; remove the key");
        }
    }

    void readBatch(const RankCounter& countRanks) {
        constexpr const char* kClips = "per_device_train_batch_size";
        constexpr const char* kSteps = "gradient_accumulation_steps";
        const std::string totalKey = "train_batch_size";
        readInto(kClips, "train_micro_batch_size_per_gpu");
        readInto(kSteps, kSteps);
        const std::optional<double> total = file_.takeNumber(totalKey);
        if (!total) {
            return;
        }
        // The one of the two that nobody has fixed makes up the total.
        const bool derivesSteps = demands_.isDemanded(kClips);
        const int64_t ranks = countRanks(options_);
        const int64_t fixed = ranks * options_.integer(derivesSteps ? kClips : kSteps);
        const double derived = std::min(*total, kMostClipsPerUpdate) / static_cast<double>(fixed);
        const char* option = derivesSteps ? kSteps : kClips;
        if (derived != std::floor(derived) ||
            (demands_.isDemanded(option) && derived != options_.number(option))) {
            throw InputError("{} contradicts {} and {} on {}; make it their product, or \"auto\"",
                             file_.cite(totalKey), demands_.sourceOf(kClips), demands_.sourceOf(kSteps),
                             countOf(ranks, "device"));
        }
        demands_.demand(kClips, derivesSteps ? options_.number(kClips) : derived, file_.cite(totalKey));
        demands_.demand(option, derived, file_.cite(totalKey));
    }

private:
    void readInto(std::string_view option, const std::string& key) {
        if (const std::optional<Json> value = file_.take(key)) {
            demands_.demand(option, *value, file_.cite(key));
        }
    }

    /// In lower case; empty if there is no such block.
    std::optional<std::string> takeTypeOf(const std::string& block) {
        const std::optional<std::string> type = file_.takeText(block + ".type");
        if (!type && file_.has(block)) {
            throw InputError("{}: the {} block needs a \"type\"; add one, or remove the block",
                             file_.origin(), block);
        }
        return type ? std::optional(config::lowerCasedAscii(*type)) : std::nullopt;
    }

    /// `isInEffect` is false at a ZeRO stage where DeepSpeed ignores this offload.
    void readOffload(const std::string& option, std::initializer_list<const char*> oldNames,
                     bool isInEffect) {
        const std::string block = "zero_optimization." + option;
        std::string key = block + ".device";
        std::string device = config::lowerCasedAscii(file_.takeText(key).value_or(""));
        const bool isLeftToFlags = device.empty() && file_.has(key);
        for (const char* name : oldNames) {
            const std::string oldKey = fmt::format("zero_optimization.{}", name);
            if (const std::optional<bool> isOn = file_.takeFlag(oldKey); isOn && device.empty()) {
                key = oldKey;
                device = *isOn ? "cpu" : "none";
            }
        }
        const std::optional<std::string> folder = file_.takeText(block + ".nvme_path");
        if (!device.empty() && device != "none" && !isInEffect) {
            reporter_.warning(fmt::format("{} has no effect at ZeRO stage {}, here as in DeepSpeed.",
                                          file_.cite(key), options_.text("zero_stage")));
            device.clear();
        }
        if (!device.empty()) {
            demands_.demand(option, device, file_.cite(key));
        } else if (!isLeftToFlags) {
            demands_.suggest(option, "none");
        }
        if (device == "nvme" && folder) {
            readNvmePath(block + ".nvme_path", *folder);
        }
    }

    void readNvmePath(const std::string& key, const std::string& folder) {
        if (!firstNvmePath_) {
            firstNvmePath_ = folder;
            demands_.demand("nvme_path", folder, file_.cite(key));
        } else if (folder != *firstNvmePath_) {
            reporter_.info(
                fmt::format("{} is not used: all offloaded state shares one folder.", file_.cite(key)));
        }
    }

    void readWarmup() {
        const std::string key = "scheduler.params.warmup_num_steps";
        const std::optional<double> steps = file_.takeNumber(key);
        const bool hasGivenRatio = demands_.isDemanded("warmup_ratio") && options_.number("warmup_ratio") > 0;
        if (steps && hasGivenRatio && options_.number("warmup_steps") == 0) {
            demands_.contradict("warmup_ratio", file_.cite(key));
        }
        if (steps) {
            demands_.demand("warmup_steps", std::floor(*steps), file_.cite(key));
        } else if (!file_.has(key) && !hasGivenRatio) {
            demands_.suggest("warmup_steps", kDeepSpeedWarmupSteps);
        }
        if (steps && options_.number("warmup_ratio") > 0) {
            demands_.suggest("warmup_ratio", 0);
        }
    }

    void readBetas() {
        const std::string key = "optimizer.params.betas";
        const std::optional<Json> betas = file_.take(key);
        if (betas && !(betas->is_array() && betas->size() == 2)) {
            file_.refuse(key, "it must be two numbers, such as [0.9, 0.999], or \"auto\"");
        }
        for (size_t i = 0; betas && i < 2; ++i) {
            if (betas->at(i) != "auto") {
                demands_.demand(i == 0 ? "adam_beta1" : "adam_beta2", betas->at(i), file_.cite(key));
            }
        }
    }

    bool endsByGivenEpochs() const {
        return demands_.isDemanded("num_train_epochs") && options_.integer("max_steps") <= 0;
    }

    SettingsTree& file_;
    Demands& demands_;
    const config::Options& options_;
    Reporter& reporter_;
    std::optional<std::string> firstNvmePath_;
};

}  // namespace

void applyDeepSpeed(Demands& demands, const RankCounter& countRanks, Reporter& reporter) {
    SettingsTree file("deepspeed", demands.options().value("deepspeed"));
    DeepSpeedReader reader(file, demands, reporter);
    reader.readSharding();
    reader.readPrecision();
    reader.readScheduler();
    reader.readOptimizer();
    reader.readBatch(countRanks);
    const std::string account = demands.takeAccount();
    reporter.info(fmt::format("DeepSpeed: {} is taken to mean {}", file.origin(),
                              account.empty() ? "nothing beyond the options." : account));
    if (!file.automaticKeys().empty()) {
        reporter.info(fmt::format("DeepSpeed: \"auto\" leaves these to the options: {}.",
                                  fmt::join(file.automaticKeys(), ", ")));
    }
    reportUntakenDeepSpeedKeys(file, reporter);
}

}  // namespace wavtune::launch
