#include "core/train/run/checkpoint.h"
#include "tests/commands/workbench.h"
#include "tests/support/model_shapes.h"

namespace wavtune::test {

class ShardingTest : public QObject {
    Q_OBJECT

    Workbench bench_{ModelStyle::LayerNorm};

    /// Twelve clips an update on any number of ranks. An epoch's second update has eight.
    Json sharded(const std::string& name, int ranks, const Json& changes = Json::object()) const {
        return with(bench_.run(name, {{"devices", fmt::format("cpu:{}", ranks)},
                                      {"per_device_train_batch_size", 12 / ranks},
                                      {"max_steps", 8},
                                      {"layerdrop", 0.4},
                                      {"mask_time_prob", 0.2},
                                      {"mask_feature_prob", 0.1},
                                      {"weight_decay", 0.1},
                                      {"eval_file", bench_.corpus},
                                      {"max_eval_samples", 5},
                                      {"eval_steps", 4},
                                      {"save_steps", 4},
                                      {"nvme_path", bench_ / "fast disk"}}),
                    changes);
    }

    static std::string referenceFor(bool frozen) { return frozen ? "frozen" : "thawed"; }

    std::string mismatchOf(const std::string& run, const std::string& reference) const {
        const auto lastEvaluation = [this](const std::string& name) {
            return std::vector{static_cast<float>(eventsOf<EvalEvent>(bench_ / name).back().loss)};
        };
        return normMismatch(lossesOf(bench_ / run), lossesOf(bench_ / reference), 1e-5) +
               normMismatch(lastEvaluation(run), lastEvaluation(reference), 1e-5) +
               weightMismatch(bench_.weightsOf(run), bench_.weightsOf(reference));
    }

private slots:
    void initTestCase() {
        for (const bool frozen : {true, false}) {
            train(sharded(referenceFor(frozen), 1, {{"freeze_feature_encoder", frozen}}));
        }
    }

    /// WAVTUNE_EXHAUSTIVE=1 runs all 72 arrangements; otherwise every fifth runs.
    void everyStageAndOffloadGivesOneRanksResult_data() {
        QTest::addColumn<int>("ranks");
        QTest::addColumn<QByteArray>("options");
        const int stride = environmentValue("WAVTUNE_EXHAUSTIVE").empty() ? 5 : 1;
        const std::array offloads = {"none", "cpu", "nvme"};
        for (int ranks = 1, row = 0; ranks <= 4; ++ranks) {
            for (int kind = 0; kind < 18; ++kind, ++row) {
                const int stage = std::min(kind / 3, 3);
                const char* optimizer = offloads.at(kind % 3);
                const char* weights = offloads.at(kind / 3 - stage);
                const Json options = {{"zero_stage", stage},
                                      {"offload_optimizer", optimizer},
                                      {"offload_param", weights},
                                      {"gradient_checkpointing", row % 2 == 1},
                                      {"freeze_feature_encoder", row % 4 < 2},
                                      {"pass_seconds", row % 7 < 4 ? 1.5 : 100}};
                if (row % stride == 0) {
                    QTest::addRow("%d ranks, stage %d, optimizer %s, weights %s", ranks, stage, optimizer,
                                  weights)
                        << ranks << QByteArray::fromStdString(options.dump());
                }
            }
        }
    }

    void everyStageAndOffloadGivesOneRanksResult() {
        QFETCH(int, ranks);
        QFETCH(QByteArray, options);
        const Json hardware = Json::parse(options.toStdString());
        const std::string name = QTest::currentDataTag();
        train(sharded(name, ranks, hardware));
        VERIFY_NO_FAULT(mismatchOf(name, referenceFor(hardware["freeze_feature_encoder"])));
        QVERIFY(!fs::exists(bench_ / "fast disk") || fs::is_empty(bench_ / "fast disk"));
    }

    void soDoTheyOnGpus_data() {
        QTest::addColumn<int>("gpus");
        QTest::newRow("one") << 1;
        QTest::newRow("two") << 2;
    }

    void soDoTheyOnGpus() {
        QFETCH(int, gpus);
        SKIP_IF_SHORT_OF_GPUS(gpus);
        for (const auto& [stage, optimizer, weights] :
             {std::tuple(1, "cpu", "none"), {2, "nvme", "none"}, {3, "none", "none"}, {3, "cpu", "nvme"}}) {
            const std::string name = fmt::format("{} GPUs, {} {} {}", gpus, stage, optimizer, weights);
            train(sharded(name, gpus,
                          {{"devices", gpus == 1 ? "0" : "0,1"},
                           {"precision", "fp32"},
                           {"zero_stage", stage},
                           {"offload_optimizer", optimizer},
                           {"offload_param", weights},
                           {"pass_seconds", 2}}));
            VERIFY_NO_FAULT(mismatchOf(name, "frozen"));
        }
    }

    void aCheckpointResumesOnOtherRanksAndStages() {
        train(sharded("three", 3, {{"zero_stage", 3}, {"offload_optimizer", "nvme"}}));
        for (const auto& [from, ranks, stage] : {std::tuple("three", 2, 1), std::tuple("frozen", 2, 3)}) {
            const std::string name = fmt::format("after {}", from);
            train(sharded(name, ranks,
                          {{"resume_from_checkpoint", bench_ / from / "checkpoint-4"},
                           {"zero_stage", stage},
                           {"offload_optimizer", "cpu"}}));
            VERIFY_NO_FAULT(weightMismatch(bench_.weightsOf(name), bench_.weightsOf("frozen")));
        }
    }

    void gradientsReducedInHalfStayNear() {
        for (const int stage : {0, 2}) {
            const std::string name = fmt::format("half wire {}", stage);
            train(
                sharded(name, 2, {{"zero_stage", stage}, {"reduce_precision", "half"}, {"pass_seconds", 2}}));
            VERIFY_NO_FAULT(normMismatch(lossesOf(bench_ / name), lossesOf(bench_ / "frozen"), 1e-3));
            const double ratio = eventsOf<StepEvent>(bench_ / name).at(0).gradNorm /
                                 eventsOf<StepEvent>(bench_ / "frozen").at(0).gradNorm;
            QVERIFY(std::abs(ratio - 1) < 5e-3 && std::abs(ratio - 1) > 1e-6);
        }
    }

    void halfPrecisionFollowsFp32AndIsKeptOnResuming() {
        for (const std::string precision : {"bf16", "fp16"}) {
            const Json hardware = {{"zero_stage", 3}, {"hidden_dropout", 0}};
            train(sharded(precision, 2, with(hardware, {{precision, true}})));
            VERIFY_NO_FAULT(normMismatch(lossesOf(bench_ / precision), lossesOf(bench_ / "frozen"), 0.01));
            QVERIFY(!normMismatch(lossesOf(bench_ / precision), lossesOf(bench_ / "frozen"), 1e-6).empty());

            const std::string resumed = precision + " resumed";
            train(sharded(resumed, 2,
                          with(hardware, {{"resume_from_checkpoint", bench_ / precision / "checkpoint-4"},
                                          {"precision", "auto"}})));
            QVERIFY(bench_.weightsOf(resumed) == bench_.weightsOf(precision));
        }
    }

    void aBlockThatOverflowsInFp16FallsBackOnAllRanks() {
        // As in a large layer-norm model, one block adds values to the residual sum that fp16 cannot hold.
        const fs::path loud = bench_ / "loud";
        fs::copy(bench_.model, loud);
        Tensors tensors = readTensors(loud / "model.safetensors");
        for (const char* name : {"intermediate_dense", "output_dense"}) {
            for (float& value :
                 tensors.at(fmt::format("wav2vec2.encoder.layers.1.feed_forward.{}.weight", name)).values) {
                value *= 1000;
            }
        }
        writeTensors(loud / "model.safetensors", tensors);
        const Json model = {{"model_name_or_path", loud}, {"layerdrop", 0}};
        train(sharded("loud fp32", 1, model));
        const Outcome outcome = train(sharded("loud fp16", 2, with(model, {{"fp16", true}})));
        VERIFY_CONTAINS(outcome.err, "fp16 overflowed in layer 1, on ");
        VERIFY_CONTAINS(outcome.err, ".wav");
        VERIFY_NO_FAULT(normMismatch(lossesOf(bench_ / "loud fp16"), lossesOf(bench_ / "loud fp32"), 0.01));
        QCOMPARE(readTrainingState(bench_ / "loud fp16/checkpoint-8").engine.fp32Blocks,
                 std::vector<int64_t>{3});

        const Outcome evaluation = runWavtune(commandLine("eval", {{"model_name_or_path", loud},
                                                                   {"eval_file", bench_.corpus},
                                                                   {"devices", "cpu"},
                                                                   {"fp16", true},
                                                                   {"zero_stage", 3},
                                                                   {"output_dir", bench_ / "loud eval"}}));
        VERIFY_CONTAINS(evaluation.err, "fp16 overflowed in layer 1");
        QVERIFY(std::isfinite(eventsOf<EvalEvent>(bench_ / "loud eval").at(0).loss));
    }

    void planNeedsOnlyAConfigAndSaysWhatDoesNotFit() {
        const fs::path config = bench_.write("xlsr/config.json", largeConfig(24, 1024).dump());
        const Json options = {{"model_name_or_path", config.parent_path()},
                              {"assume_gpus", "4x16GiB"},
                              {"assume_clip_seconds", 15},
                              {"per_device_train_batch_size", 16}};
        Arguments arguments = commandLine("plan", options);
        VERIFY_CONTAINS(runWavtune(arguments).out, "It fits.");
        arguments.emplace_back("--json");
        QCOMPARE(Json::parse(runWavtune(arguments).out)["devices"].size(), 4);

        const Outcome tight = runWavtune(commandLine("plan", with(options, {{"memory_limit", "1GiB"}})));
        QCOMPARE(tight.status, 2);
        VERIFY_CONTAINS(tight.err, "GPU 0 is short of");
        const Outcome refused =
            runWavtune(commandLine("train", bench_.run("tight", {{"memory_limit", "20KiB"}})));
        QCOMPARE(refused.status, 2);
        VERIFY_CONTAINS(refused.err, "a higher --memory_limit");
        QVERIFY(!fs::exists(bench_ / "tight"));
    }
};

WAVTUNE_TEST_SUITE(ShardingTest)

}  // namespace wavtune::test

#include "sharding_test.moc"
