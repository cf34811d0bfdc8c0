#include "core/base/random.h"
#include "core/launch/prepare/hf_checks.h"
#include "core/train/schedule/step_schedule.h"
#include "tests/core/launch/interpreted.h"

namespace wavtune::test {

class DeepSpeedTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    /// In the manner of 2021: booleans in quotes, sizes as floats, and keys that DeepSpeed has since dropped.
    static constexpr const char* kOldFile = R"({
        "fp16": {"enabled": "true", "loss_scale": 0, "loss_scale_window": 1e3, "initial_scale_power": 32,
                 "min_loss_scale": 1, "opt_level": "O3"},
        "zero_optimization": {"stage": 3, "cpu_offload": "true", "cpu_offload_params": true,
                              "cpu_offload_use_pin_memory": true, "reduce_bucket_size": 2e8, "sub_group_size": 1e14},
        "optimizer": {"type": "AdamW", "params": {"lr": 3e-5, "betas": [0.8, 0.999], "eps": 1e-8, "weight_decay": 3e-7}},
        "scheduler": {"type": "WarmupLR", "params": {"warmup_min_lr": 0, "warmup_max_lr": 3e-5, "warmup_num_steps": 500}},
        "gradient_clipping": 0.5, "train_micro_batch_size_per_gpu": 4, "train_batch_size": 32,
        "steps_per_print": 100, "wall_clock_breakdown": "false"})";

    std::string flagFor(const std::string& content) const {
        return " --deepspeed " + scratch_.write("ds.json", content).string();
    }

private slots:
    void anOldFileIsTakenWhole() {
        const Interpreted run(flagFor(kOldFile));
        VERIFY_NO_FAULT(run.mismatch({{"precision", "fp16"},
                                      {"initial_scale_power", 32},
                                      {"loss_scale_hysteresis", 2},
                                      {"min_loss_scale", 1},
                                      {"zero_stage", "3"},
                                      {"offload_optimizer", "cpu"},
                                      {"offload_param", "cpu"},
                                      {"learning_rate", 3e-5},
                                      {"adam_beta1", 0.8},
                                      {"weight_decay", 3e-7},
                                      {"decay_all_parameters", true},
                                      {"lr_scheduler_type", "WarmupLR"},
                                      {"warmup_steps", 500},
                                      {"max_grad_norm", 0.5},
                                      {"per_device_train_batch_size", 4},
                                      {"gradient_accumulation_steps", 4},
                                      {"deepspeed", nullptr}}));
        VERIFY_NO_FAULT(run.warnings);
        VERIFY_CONTAINS(run.infos, "ds.json is taken to mean --zero_stage 3 --offload_optimizer cpu");
        VERIFY_CONTAINS(run.infos, "fp16.opt_level");
    }

    void autoLeavesTheFlagsAlone() {
        const std::string file = flagFor(R"({
            "fp16": {"enabled": "auto"}, "bf16": {"enabled": "auto"},
            "optimizer": {"type": "Adam", "params": {"lr": "auto", "betas": "auto", "weight_decay": "auto"}},
            "scheduler": {"type": "WarmupDecayLR", "params": {"warmup_max_lr": "auto", "warmup_num_steps": "auto",
                                                              "total_num_steps": "auto"}},
            "zero_optimization": {"stage": 3, "offload_optimizer": {"device": "nvme", "nvme_path": "/fast"},
                                  "offload_param": {"device": "nvme", "nvme_path": "/fast", "buffer_size": 1e8}},
            "train_batch_size": "auto", "gradient_clipping": "auto"})");
        const Interpreted run("--bf16 --learning_rate 2e-4 --warmup_ratio 0.1 --lr_scheduler_type linear" +
                              file);
        VERIFY_NO_FAULT(run.mismatch({{"precision", "bf16"},
                                      {"learning_rate", 2e-4},
                                      {"warmup_ratio", 0.1},
                                      {"warmup_steps", 0},
                                      {"lr_scheduler_type", "WarmupDecayLR"},
                                      {"offload_param", "nvme"},
                                      {"nvme_path", "/fast"}}));
        VERIFY_NO_FAULT(run.warnings);
        VERIFY_NO_FAULT(Interpreted("--recipe ctc" + file).mismatch({{"precision", "fp32"}}));
    }

    void theFileBeatsDefaultsPresetsAndRecipes() {
        Options preset;
        preset.set("learning_rate", 1e-4);
        preset.set("batch_seconds", 120);
        preset.set("warmup_ratio", 0.1);
        preset.inherit();
        VERIFY_NO_FAULT(
            Interpreted("--recipe ctc" + flagFor(kOldFile), preset)
                .mismatch({{"learning_rate", 3e-5}, {"batch_seconds", nullptr}, {"precision", "fp16"}}));
        VERIFY_NO_FAULT(Interpreted(flagFor("{}"))
                            .mismatch({{"zero_stage", "0"},
                                       {"offload_optimizer", "none"},
                                       {"precision", "fp32"},
                                       {"decay_all_parameters", false}}));
        VERIFY_NO_FAULT(Interpreted(R"(--deepspeed {"train_batch_size":12})")
                            .mismatch({{"per_device_train_batch_size", 6}}));
    }

    void aContradictionNamesBoth() {
        const std::string file = flagFor(kOldFile);
        const std::vector<std::array<std::string, 2>> clashes = {
            {"--learning_rate 0.001", "scheduler.params.warmup_max_lr = 3e-05"},
            {"--bf16", "fp16.enabled"},
            {"--fp16 false", "fp16.enabled"},
            {"--sharded_ddp simple", "zero_optimization.stage = 3"},
            {"--offload_param none", "cpu_offload_params"},
            {"--adam_beta1 0.9", "optimizer.params.betas"},
            {"--warmup_ratio 0.1", "warmup_num_steps = 500"},
            {"--lr_scheduler_type cosine", "scheduler.type"},
            {"--batch_seconds 60", "train_micro_batch_size_per_gpu = 4"},
            {"--gradient_accumulation_steps 2", "train_batch_size = 32"}};
        for (const auto& [flag, key] : clashes) {
            const std::string message = refusalOf(flag + file);
            VERIFY_CONTAINS(message, flag);
            VERIFY_CONTAINS(message, key);
            VERIFY_CONTAINS(message, "ds.json");
        }
        VERIFY_NO_FAULT(refusalOf(
            "--fp16 --learning_rate 3e-5 --zero_stage auto --gradient_accumulation_steps 4" + file));

        const std::string decay =
            flagFor(R"({"scheduler": {"type": "WarmupDecayLR", "params": {"total_num_steps": 90}}})");
        VERIFY_NO_FAULT(Interpreted(decay).mismatch({{"max_steps", 90}}));
        Interpreted epochs("--num_train_epochs 2" + decay);
        VERIFY_NO_FAULT(inputErrorOf([&] { checkScheduledLength(epochs.options, 90, epochs); }));
        VERIFY_CONTAINS(inputErrorOf([&] { checkScheduledLength(epochs.options, 80, epochs); }),
                        "90, contradicts --num_train_epochs 2");
    }

    void whatCannotBeDoneIsRefusedAndWhatHasNoEffectIsNamed() {
        const std::vector<std::array<std::string, 2>> refusals = {
            {R"({"optimizer": {"type": "Lamb"}})", "the optimizer is AdamW"},
            {R"({"optimizer": {"params": {"lr": 1}}})", "needs a \"type\""},
            {R"({"scheduler": {"type": "OneCycle"}})", "--lr_scheduler_type"},
            {R"({"progressive_layer_drop": {"enabled": true}})", "--layerdrop"},
            {R"({"zero_optimization": {"stage": 4}})", "one of auto, 0, 1, 2, 3"},
            {R"({"fp16": {"enabled": "maybe"}})", "true, false or"},
            {R"({"fp16": {"enabled": true}, "bf16": {"enabled": true}})", "contradicts fp16.enabled"},
            {R"({"train_batch_size": 7})", "on 2 devices"},
            {"[]", "ds.json"}};
        for (const auto& [content, words] : refusals) {
            VERIFY_CONTAINS(refusalOf(flagFor(content)), words);
        }
        const Interpreted idle(flagFor(
            R"({"gradient_cliping": 2, "zero_optimization": {"stage": 2, "offload_param": {"device": "cpu"}}})"));
        VERIFY_CONTAINS(idle.warnings, "Did you mean gradient_clipping?");
        VERIFY_CONTAINS(idle.warnings, "no effect at ZeRO stage 2");
        VERIFY_NO_FAULT(idle.mismatch({{"offload_param", "none"}}));
    }

    /// The rates are those that DeepSpeed 0.20.3's schedulers gave; `./run bench deepspeed_rates` asks them
    /// anew.
    void learningRatesEqualDeepSpeeds() {
        const std::vector<std::pair<std::string, std::vector<double>>> schedulers = {
            {R"("WarmupLR", "params": {"warmup_min_lr": 1e-5, "warmup_num_steps": 4})",
             {1e-5, 1e-5, 0.000155, 0.000239819562605, 3e-4, 3e-4, 3e-4, 3e-4, 3e-4}},
            {R"("WarmupDecayLR", "params": {"warmup_num_steps": 3, "warmup_type": "linear"})",
             {0, 0, 1e-4, 2e-4, 3e-4, 2.5e-4, 2e-4, 1.5e-4, 1e-4}},
            {R"("WarmupCosineLR", "params": {"warmup_num_steps": 3, "warmup_min_ratio": 0.1})",
             {0, 3e-5, 0.000200351033464, 3e-4, 0.000279905820187, 0.0002250075, 0.000150015, 7.50225e-5,
              2.01241798134e-5}}};
        for (const auto& [block, rates] : schedulers) {
            const Interpreted run("--max_steps 9 --learning_rate 3e-4" +
                                  flagFor(R"({"scheduler": {"type": )" + block + "}}"));
            const StepSchedule schedule(RunSettings(run.options), 100);
            for (int step = 1; step <= 9; ++step) {
                QVERIFY2(std::abs(schedule.learningRate(step) - rates[step - 1]) < 1e-15, block.c_str());
            }
        }
    }

    void theLossScaleFollowsTheFile() {
        const auto scalesAfter = [this](const std::string& settings, const std::string& overflows) {
            const Interpreted run(flagFor(R"({"fp16": {"enabled": true, )" + settings + "}}"));
            LossScale scale = LossScale().under(RunSettings(run.options).lossScale);
            std::vector<double> scales;
            for (const char update : overflows) {
                scale.observe(update == 'x');
                scales.push_back(scale.value);
            }
            scales.push_back(static_cast<double>(scale.skippedUpdates));
            return scales;
        };
        QCOMPARE(scalesAfter(R"("initial_scale_power": 6, "loss_scale_window": 2, "min_loss_scale": 4)",
                             ".xxxx..xx"),
                 std::vector<double>({16, 16, 8, 4, 4, 4, 8, 8, 4, 6}));
        QCOMPARE(scalesAfter(R"("loss_scale": 128, "loss_scale_window": 1)", "x.x"),
                 std::vector<double>({128, 128, 128, 2}));
    }

    void aFileWithAnyValuesIsTakenOrRefusedByName() {
        const Json oddities = Json::parse(
            R"([null, true, "auto", "x", "", -1, 0, 2, 1.5, 1e300, [], [1], ["auto", 0.5], {}, {"a": 1}])");
        const Json original = Json::parse(kOldFile);
        const Json leaves = original.flatten();
        Random random(RandomKey(7));
        int taken = 0;
        for (int trial = 0; trial < 300; ++trial) {
            Json file = original;
            const Json::json_pointer leaf(std::next(leaves.begin(), random.below(std::ssize(leaves))).key());
            const bool hitsParent = random.below(4) == 0 && !leaf.parent_pointer().empty();
            file[hitsParent ? leaf.parent_pointer() : leaf] = oddities[random.below(std::ssize(oddities))];
            const std::string refusal = refusalOf(flagFor(file.dump()));
            taken += refusal.empty() ? 1 : 0;
            if (!refusal.empty()) {
                VERIFY_CONTAINS(refusal, "ds.json");
            }
        }
        QVERIFY(taken > 50 && taken < 250);
    }
};

WAVTUNE_TEST_SUITE(DeepSpeedTest)

}  // namespace wavtune::test

#include "deepspeed_test.moc"
