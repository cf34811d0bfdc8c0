#include <QRegularExpression>

#include "core/train/memory/memory_plan.h"
#include "tests/commands/streams/simulated_cards.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

/// The whole trainer on the simulated accelerator, as the stand-in NVML's cards. None of this is a GPU's
/// result.
class AcceleratorTest : public QObject {
    Q_OBJECT

    Workbench bench_;
    std::optional<ScopedEnvironment> environment_;

    Json simulated(const std::string& name, const Json& changes = Json::object()) const {
        return with(bench_.run(name, {{"devices", "2,3"},
                                      {"per_device_train_batch_size", 5},
                                      {"max_steps", 4},
                                      {"precision", "fp32"},
                                      {"mask_time_prob", 0.2},
                                      {"layerdrop", 0.2},
                                      {"nvme_path", bench_ / "disk"}}),
                    changes);
    }

    std::string mismatchWithCpu(const std::string& name) const {
        return normMismatch(lossesOf(bench_ / name), lossesOf(bench_ / "cpu"), 1e-5) +
               weightMismatch(bench_.weightsOf(name), bench_.weightsOf("cpu"));
    }

    /// The simulated device's `count` in a run.
    int countIn(const char* count, const std::string& name, const Json& changes) {
        environment_->set("SIMULATED_COUNTS", bench_ / (name + ".json"));
        train(simulated(name, changes));
        return readJsonObject(bench_ / (name + ".json")).at(count);
    }

private slots:
    void initTestCase() {
        // Heads 8 wide, which the kernels for packed clips take.
        writeTinyModel(bench_.model, with(tinyConfig(ModelStyle::GroupNorm), {{"num_attention_heads", 3}}));
        train(simulated("cpu", {{"devices", "cpu"}, {"per_device_train_batch_size", 10}}));
        // In the proportions of a real model, so that state and activations both count.
        const Json wider = {{"hidden_size", 64},     {"intermediate_size", 256},  {"num_hidden_layers", 6},
                            {"hidden_dropout", 0.1}, {"activation_dropout", 0.1}, {"attention_dropout", 0.1}};
        const Json layerNorm = with(tinyConfig(ModelStyle::LayerNorm), wider);
        const Json groupNorm = with(tinyConfig(ModelStyle::GroupNorm), wider);
        writeTinyModel(bench_ / "wider", layerNorm);
        writeTinyModel(bench_ / "group", groupNorm);
        writeTinyModel(bench_ / "hubert",
                       with(groupNorm, {{"model_type", "hubert"}, {"feat_proj_layer_norm", false}}));
        writeTinyModel(bench_ / "conformer", with(tinyConfig(ModelStyle::Conformer), wider));
        writeTinyModel(bench_ / "wavlm", with(layerNorm, {{"model_type", "wavlm"}}));
    }

    void init() { useSimulatedCards(environment_.emplace()); }

    void cleanup() { environment_.reset(); }

    void thePlanIsNearTheMeasuredPeak_data() {
        QTest::addColumn<QByteArray>("options");
        QTest::addColumn<QString>("model");
        const auto add = [](const Json& options, const char* model = "wider") {
            QTest::addRow("%s %s", model, options.dump().c_str())
                << QByteArray::fromStdString(options.dump()) << QString(model);
        };
        const bool all = !environmentValue("WAVTUNE_EXHAUSTIVE").empty();
        const std::array precisions = {"fp32", "bf16", "fp16"};
        for (int row = 0; row < (all ? 12 : 4); ++row) {
            add({{"zero_stage", row % 4}, {"precision", precisions.at(row % 3)}});
        }
        add({{"zero_stage", 3},
             {"offload_param", "nvme"},
             {"offload_optimizer", "cpu"},
             {"gradient_checkpointing", true},
             {"reduce_precision", "half"},
             {"precision", "bf16"}});
        add({{"freeze_feature_encoder", false}, {"precision", "fp16"}});
        add({{"lora_rank", 4}});
        add({{"freeze_layers", 2}, {"precision", "bf16"}});
        add({{"train_adapters", true}, {"target_language", "twi"}});
        add({{"task", "classification"}, {"label_column_name", "text"}, {"use_weighted_layer_sum", true}});
        add({{"precision", "bf16"}}, "group");
        add({{"precision", "fp32"}}, "hubert");
        add({{"precision", "bf16"}}, "wavlm");
        add({{"precision", "fp32"}}, "conformer");
        add({{"precision", "bf16"}, {"add_adapter", true}}, "conformer");
    }

    void thePlanIsNearTheMeasuredPeak() {
        QFETCH(QByteArray, options);
        QFETCH(QString, model);
        const std::string name =
            QString(QTest::currentDataTag()).remove(QRegularExpression("\\W")).toStdString();
        // Whether a clip's features are cached by the second update, and so take less memory, depends on the
        // disk's speed.
        const Json run = with(simulated(name, {{"model_name_or_path", bench_ / model.toStdString()},
                                               {"feature_cache_size", "none"},
                                               {"max_steps", 2},
                                               {"layerdrop", 0},
                                               {"per_device_train_batch_size", 10}}),
                              Json::parse(options.toStdString()));
        Arguments planning = commandLine("plan", run);
        planning.emplace_back("--json");
        const MemoryPlan plan = Json::parse(runWavtune(planning).out);
        train(run);
        // The first update's peak includes the dry run; the second is an ordinary one, of unequal clips.
        const std::vector<MemoryEvent> memory = eventsOf<MemoryEvent>(bench_ / name);
        const auto ratio = [](int64_t one, int64_t other) {
            return static_cast<double>(one) / static_cast<double>(other);
        };
        const double planned = ratio(plan.devices.at(0).peak, memory.at(0).peak);
        const double balance = ratio(memory.at(2).peak, memory.at(3).peak);
        qInfo("planned / measured %.3f, rank 0 / rank 1 %.3f", planned, balance);
        QVERIFY(std::abs(planned - 1) < 0.1);
        QVERIFY(std::abs(balance - 1) < 0.05);
    }

    void runningOutOfMemoryLeavesTheResultAlone_data() {
        QTest::addColumn<int>("stage");
        QTest::addColumn<QString>("direction");
        for (int stage = 0; stage <= 3; ++stage) {
            for (const char* direction : {"forward", "backward"}) {
                QTest::addRow("stage %d, %s", stage, direction) << stage << direction;
            }
        }
    }

    void runningOutOfMemoryLeavesTheResultAlone() {
        QFETCH(int, stage);
        QFETCH(QString, direction);
        const std::string name = QTest::currentDataTag();
        // The kernel's check and the dry run make seven calls, so the twelfth is in the second update or
        // so.
        environment_->set("SIMULATED_FAULT",
                          fmt::format("{}_memory {} 12", direction.toStdString(), stage % 2));
        const Json hardware = {{"zero_stage", stage},
                               {"offload_optimizer", direction == "forward" ? "none" : "cpu"}};
        VERIFY_CONTAINS(train(simulated(name, hardware)).err,
                        fmt::format("Rank {} (GPU {} ", stage % 2, 2 + stage % 2));
        VERIFY_NO_FAULT(mismatchWithCpu(name));
    }

    void aTightLimitIsKept() {
        // The reserve of a lone GPU is 1 GiB, and a share of the tensors.
        const Json tight = {{"model_name_or_path", bench_ / "wider"},
                            {"devices", "2"},
                            {"per_device_train_batch_size", 20},
                            {"memory_limit", "1032MiB"},
                            {"eval_file", bench_.corpus},
                            {"max_steps", 2}};
        QVERIFY(train(simulated("tight", tight)).err.find("ran out") == std::string::npos);
        for (const MemoryEvent& memory : eventsOf<MemoryEvent>(bench_ / "tight")) {
            QVERIFY(memory.peak > 4 * kMiB && memory.peak <= 8 * kMiB);
        }
    }

    void evaluationSurvivesRunningOutOfMemory() {
        environment_->set("SIMULATED_FAULT", "forward_memory 1 5");
        const Outcome outcome = runWavtune(commandLine("eval", {{"model_name_or_path", bench_.model},
                                                                {"eval_file", bench_.corpus},
                                                                {"devices", "2,3"},
                                                                {"zero_stage", 3},
                                                                {"output_dir", bench_ / "evaluation"}}));
        VERIFY_CONTAINS(outcome.err, "ran out of memory");
        QCOMPARE(eventsOf<EvalEvent>(bench_ / "evaluation").at(0).samples, 20);
    }

    void anOverflowOnOneRankSkipsTheUpdateOnBoth() {
        environment_->set("STAND_IN_NVML_CAPABILITY", std::nullopt);  // A T4, so auto is fp16.
        // Well after the first scale has been found.
        environment_->set("SIMULATED_FAULT", "backward_overflow 1 30");
        train(simulated("overflow",
                        {{"precision", "auto"}, {"max_steps", 12}, {"layerdrop", 0}, {"zero_stage", 1}}));
        const std::vector<StepEvent> steps = eventsOf<StepEvent>(bench_ / "overflow");
        const auto skipped =
            std::ranges::find_if(steps, [](const StepEvent& step) { return !std::isfinite(step.gradNorm); });
        QVERIFY(skipped < steps.end() - 1);
        QCOMPARE(skipped[1].lossScale, skipped->lossScale / 2);
        QVERIFY(std::isfinite(steps.back().loss) && steps.back().loss < steps.front().loss);
        for (const auto& [name, tensor] : bench_.weightsOf("overflow")) {
            QVERIFY(std::ranges::all_of(tensor.values, [](float value) { return std::isfinite(value); }));
        }
    }

    void aDeviceSideAssertInAtensKernelsEndsAllRanks() {
        environment_->set("SIMULATED_FAULT", "forward_assert 1 2");
        const Outcome outcome =
            runWavtune(commandLine("train", simulated("assert", {{"layerdrop", 0}, {"kernels", "aten"}})));
        QCOMPARE(outcome.status, 1);
        const std::string cause = eventsOf<ErrorEvent>(bench_ / "assert").at(0).message;
        for (const char* part : {"rank 1 ", "device-side assert", "layer ", ".wav"}) {
            VERIFY_CONTAINS(cause, part);
        }
        QVERIFY(outcome.err.find("memory.") == std::string::npos);
    }

    void aKernelThatDoesNotCompileIsReplaced() {
        environment_->set("SIMULATED_FAULT", "kernel_syntax 1 0");
        VERIFY_CONTAINS(train(simulated("syntax")).err,
                        "for ctc_loss, which fails its check on this device: it does not compile");
        VERIFY_NO_FAULT(mismatchWithCpu("syntax"));
    }

    void aKernelThatRedrawsItsMasksIsReplaced() {
        environment_->set("SIMULATED_FAULT", "backward_masks 0 0");
        const Json alone = {
            {"devices", "2"}, {"precision", "bf16"}, {"attention_dropout", 0.1}, {"max_steps", 1}};
        VERIFY_CONTAINS(train(simulated("masks", alone)).err, "its backward pass draws other dropout masks");
    }

    void atensKernelsGiveTheSameRun() {
        train(simulated("aten", {{"kernels", "aten"}}));
        VERIFY_NO_FAULT(mismatchWithCpu("aten"));
    }

    void theEmulatorFindsAMissingBarrierAndAStrayIndex() {
        // Rows that take several warps.
        writeTinyModel(bench_ / "wide rows", with(tinyConfig(ModelStyle::GroupNorm),
                                                  {{"hidden_size", 320}, {"num_hidden_layers", 1}}));
        const Json run = {{"model_name_or_path", bench_ / "wide rows"},
                          {"devices", "2"},
                          {"max_steps", 1},
                          {"per_device_train_batch_size", 1}};
        environment_->set("SIMULATED_FAULT", "kernel_barrier 0 0");
        VERIFY_CONTAINS(train(simulated("barrier", run)).err, "for add_norm, which fails its check");
        environment_->set("SIMULATED_FAULT", "kernel_stray 0 0");
        environment_->set("LD_PRELOAD", WAVTUNE_ASAN_PRELOAD);
        environment_->set("ASAN_OPTIONS", "detect_leaks=0");
        VERIFY_CONTAINS(runWavtune(commandLine("train", simulated("stray", run))).err,
                        "heap-buffer-overflow");
    }

    void halfPrecisionDoesNotDependOnTheSharding() {
        const auto trainAt = [this](int stage) {
            const std::string name = fmt::format("half at stage {}", stage);
            train(simulated(name, {{"precision", "bf16"},
                                   {"reduce_precision", "fp32"},
                                   {"zero_stage", stage},
                                   {"offload_param", stage == 3 ? "cpu" : "none"}}));
            return bench_.weightsOf(name);
        };
        const Tensors unsharded = trainAt(0);
        for (int stage = 1; stage <= 3; ++stage) {
            VERIFY_NO_FAULT(weightMismatch(trainAt(stage), unsharded));
        }
    }

    void attentionDropoutOnAT4NeedsNoLaunchesForEachClip() {
        environment_->set("STAND_IN_NVML_CAPABILITY", std::nullopt);
        std::vector<SpokenText> rows;
        const auto kernelsWith = [&](int clips) {
            while (std::ssize(rows) < clips) {
                rows.push_back({bench_ / fmt::format("similar {}.wav", rows.size()), "AB"});
                writeAudio(rows.back().audio, speak("AB", 9000 + 200 * std::ssize(rows)));
            }
            return countIn("kernels", fmt::format("T4 with {}", clips),
                           {{"train_file", writeManifest(bench_ / "similar.jsonl", rows)},
                            {"devices", "2"},
                            {"precision", "fp16"},
                            {"loss_scale", 1},
                            {"attention_dropout", 0.1},
                            {"max_steps", 1},
                            {"per_device_train_batch_size", clips},
                            {"layerdrop", 0}});
        };
        const int kernels = kernelsWith(2);
        QCOMPARE(kernelsWith(9), kernels);
    }

    void theHostWaitsOnceAnUpdate() {
        const auto waitsIn = [this](int updates) {
            return countIn("waits", fmt::format("waits {}", updates),
                           {{"max_steps", updates},
                            {"zero_stage", 3},
                            {"offload_optimizer", "cpu"},
                            {"precision", "bf16"},
                            {"profile", true},
                            {"pass_seconds", 2}});
        };
        QCOMPARE(waitsIn(4) - waitsIn(1), 3);
    }

    void theKernelsOfAMicroBatchDoNotGrowWithItsClips() {
        for (const char* model : {"model", "wider"}) {
            const auto kernelsWith = [&](int clips) {
                return countIn("kernels", fmt::format("{} with {}", model, clips),
                               {{"model_name_or_path", bench_ / model},
                                {"devices", "2"},
                                {"precision", "bf16"},
                                {"max_steps", 1},
                                {"max_train_samples", clips},
                                {"per_device_train_batch_size", clips},
                                {"layerdrop", 0}});
            };
            const int kernels = kernelsWith(3);
            QVERIFY(kernels > 100);
            QCOMPARE(kernelsWith(9), kernels);
        }
    }

    void clipsEncodedTogetherLearnAsOnACpu() {
        // Over 1,024 frames a micro-batch, so the encoder works in pieces.
        std::vector<SpokenText> rows;
        for (const int64_t samples : {200'003, 1'600, 150'080, 9'999}) {
            rows.push_back({bench_ / fmt::format("{}.wav", samples), "AB"});
            writeAudio(rows.back().audio, speak("AB", samples));
        }
        for (const char* model : {"model", "wider"}) {
            Json options = {{"model_name_or_path", bench_ / model},
                            {"train_file", writeManifest(bench_ / "long.jsonl", rows)},
                            {"freeze_feature_encoder", false},
                            {"max_steps", 2},
                            {"hidden_dropout", 0},
                            {"activation_dropout", 0},
                            {"attention_dropout", 0}};
            const std::string apart = fmt::format("{} apart", model);
            const std::string together = fmt::format("{} together", model);
            train(simulated(apart, with(options, {{"devices", "cpu"}})));
            train(simulated(together, with(options, {{"devices", "2"}})));
            VERIFY_NO_FAULT(normMismatch(lossesOf(bench_ / together), lossesOf(bench_ / apart), 1e-5));
            const auto normIn = [this](const std::string& name) {
                return eventsOf<StepEvent>(bench_ / name).at(0).gradNorm;
            };
            // Over 625 frames, the rounding of CTC in fp32 alone can move the norm by nearly that.
            QVERIFY(std::abs(normIn(together) / normIn(apart) - 1) < 1e-3);
        }
    }

    void cachedFeaturesSpareKernelsAndChangeNothing() {
        const Json epochs = {{"devices", "2"}, {"max_steps", 12}};
        const int uncached = countIn("kernels", "uncached", with(epochs, {{"feature_cache_size", "none"}}));
        QVERIFY(countIn("kernels", "cached", epochs) < uncached);
        // Room for a few clips, so that micro-batches mix both kinds.
        train(simulated("partly", with(epochs, {{"feature_cache_size", "24KiB"}})));
        for (const char* name : {"cached", "partly"}) {
            VERIFY_NO_FAULT(weightMismatch(bench_.weightsOf(name), bench_.weightsOf("uncached")));
        }
    }
};

WAVTUNE_TEST_SUITE(AcceleratorTest)

}  // namespace wavtune::test

#include "accelerator_test.moc"
