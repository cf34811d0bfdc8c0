#include <csignal>
#include <fstream>

#include <unistd.h>

#include "core/train/run/predictions.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

class RanksTest : public QObject {
    Q_OBJECT

    Workbench bench_;

    Json endlessRun(const std::string& name, const Json& changes = Json::object()) const {
        return with(bench_.run(name, {{"devices", "cpu:3"}, {"max_steps", 1e6}, {"save_strategy", "no"}}),
                    changes);
    }

    void awaitFirstStep(WavtuneProcess& process, const std::string& name) const {
        process.waitUntil([&] { return !eventsOf<StepEvent>(bench_ / name).empty(); });
    }

private slots:
    void hardwareSettingsDoNotChangeTheResult_data() {
        QTest::addColumn<double>("layerDrop");
        QTest::addColumn<bool>("recompute");
        QTest::addColumn<int>("gpus");
        QTest::newRow("plain") << 0.0 << false << 0;
        QTest::newRow("checkpointing") << 0.0 << true << 0;
        QTest::newRow("LayerDrop") << 0.5 << false << 0;
        QTest::newRow("both") << 0.5 << true << 0;
        QTest::newRow("both, on two GPUs") << 0.5 << true << 2;
    }
    void hardwareSettingsDoNotChangeTheResult() {
        QFETCH(double, layerDrop);
        QFETCH(bool, recompute);
        QFETCH(int, gpus);
        SKIP_IF_SHORT_OF_GPUS(gpus);
        const std::string name = QTest::currentDataTag();
        // An epoch's last update has two clips, so one of three ranks gets none.
        const Json maths = {{"max_steps", 20},
                            {"layerdrop", layerDrop},
                            {"mask_time_prob", 0.2},
                            {"mask_feature_prob", 0.1},
                            {"weight_decay", 0.01},
                            {"freeze_feature_encoder", false},
                            {"eval_file", bench_.corpus},
                            {"eval_strategy", "no"}};
        train(bench_.run(name, maths));
        std::vector<Json> arrangements = {
            {{"devices", "cpu"}, {"per_device_train_batch_size", 2}, {"gradient_accumulation_steps", 3}},
            {{"devices", "cpu:2"}, {"per_device_train_batch_size", 3}, {"pass_seconds", 1}},
            {{"devices", "cpu:3"}, {"per_device_train_batch_size", 2}}};
        if (gpus > 0) {
            arrangements = {with(arrangements[1], {{"devices", "0,1"}, {"precision", "fp32"}})};
        }
        for (const Json& hardware : arrangements) {
            const std::string other = name + hardware["devices"].get<std::string>();
            train(with(with(bench_.run(other, maths), hardware), {{"gradient_checkpointing", recompute}}));
            VERIFY_NO_FAULT(normMismatch(lossesOf(bench_ / other), lossesOf(bench_ / name), 1e-5));
            VERIFY_NO_FAULT(weightMismatch(bench_.weightsOf(other), bench_.weightsOf(name)));
            // Each rank scores its own clips with its own copy of the weights.
            const double loss = eventsOf<EvalEvent>(bench_ / other).at(0).loss;
            QVERIFY(std::abs(loss / eventsOf<EvalEvent>(bench_ / name).at(0).loss - 1) < 1e-5);
            const size_t ranks = eventsOf<StartEvent>(bench_ / other).at(0).devices.size();
            QCOMPARE(eventsOf<MemoryEvent>(bench_ / other).size(), 20 * ranks);
        }
    }

    void evaluationScoresEachClipOnceOnMoreRanksThanClips() {
        std::vector<std::string> scored;
        for (const std::string devices : {"cpu", "cpu:2", "cpu:4"}) {
            const fs::path output = bench_ / ("eval-" + devices);
            const Outcome outcome = runWavtune(commandLine("eval", {{"model_name_or_path", bench_.model},
                                                                    {"eval_file", bench_.corpus},
                                                                    {"max_eval_samples", 3},
                                                                    {"devices", devices},
                                                                    {"output_dir", output}}));
            QCOMPARE(outcome.status, 0);
            const std::vector<Prediction> predictions = readPredictions(RunFolder(output).predictions());
            QCOMPARE(predictions.size(), 3);
            scored.push_back(readJsonObject(RunFolder(output).evalResults())["eval_wer"].dump());
            for (const Prediction& prediction : predictions) {
                scored.back() += prediction.audio + prediction.predictedText;
            }
            QCOMPARE(scored.back(), scored.front());
        }
    }

    void aDeadRankEndsTheRunAndIsNamed_data() {
        QTest::addColumn<int>("rank");
        QTest::addColumn<int>("signal");
        QTest::addColumn<int>("gpus");
        QTest::newRow("leader killed") << 0 << SIGKILL << 0;
        QTest::newRow("another killed") << 2 << SIGKILL << 0;
        QTest::newRow("one frozen") << 1 << SIGSTOP << 0;
        QTest::newRow("a GPU's killed") << 1 << SIGKILL << 2;
        QTest::newRow("a GPU's frozen") << 1 << SIGSTOP << 2;
    }
    void aDeadRankEndsTheRunAndIsNamed() {
        QFETCH(int, rank);
        QFETCH(int, signal);
        QFETCH(int, gpus);
        SKIP_IF_SHORT_OF_GPUS(gpus);
        const std::string name = QTest::currentDataTag();
        WavtuneProcess process(commandLine(
            "train",
            endlessRun(name, {{"ddp_timeout", gpus > 0 ? 30 : 5}, {"devices", gpus > 0 ? "0,1" : "cpu:3"}})));
        awaitFirstStep(process, name);
        const std::vector<int> workers = process.workerPids();
        QCOMPARE(workers.size(), gpus > 0 ? gpus : 3);
        QCOMPARE(kill(workers[rank], signal), 0);
        const Outcome outcome = process.finish();
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.err, fmt::format("error: rank {} ", rank));
        VERIFY_CONTAINS(eventsOf<ErrorEvent>(bench_ / name).at(0).message, fmt::format("rank {} ", rank));
        QCOMPARE(outcome.err.find("NCCL_P2P_DISABLE=1") != std::string::npos, gpus > 0 && signal == SIGSTOP);
        QCOMPARE(eventsOf<EndEvent>(bench_ / name).at(0).status, "failed");
        QVERIFY(std::ranges::none_of(workers, isRunning));
    }

    void workersDieWithTheLauncher() {
        WavtuneProcess process(commandLine("train", endlessRun("orphans")));
        awaitFirstStep(process, "orphans");
        const std::vector<int> workers = process.workerPids();
        QCOMPARE(std::ranges::count_if(workers, isRunning), 3);
        kill(process.pid(), SIGKILL);
        QTRY_VERIFY(std::ranges::none_of(workers, isRunning));
    }

    void eachRanksUseOfItsDeviceIsSampledEvenWhileItIsFrozen() {
        WavtuneProcess process(commandLine("train", endlessRun("sampled", {{"devices", "cpu:2"}})));
        awaitFirstStep(process, "sampled");
        const int frozen = process.workerPids().at(1);
        QCOMPARE(kill(frozen, SIGSTOP), 0);
        std::array<UsageEvent, 2> newest;
        process.waitUntil([&] {
            for (const UsageEvent& sample : eventsOf<UsageEvent>(bench_ / "sampled")) {
                newest.at(sample.rank) = sample;
            }
            return newest[0].load && newest[1].load == 0.0;
        });
        std::ifstream pages(fmt::format("/proc/{}/statm", frozen));
        int64_t resident = 0;
        pages >> resident >> resident;
        QVERIFY(std::abs(newest[1].own - resident * sysconf(_SC_PAGESIZE)) < newest[1].own / 10);
        QCOMPARE(newest[1].limit, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    }

    void aRunOnOneMachineListensOnlyOnLoopback() {
        WavtuneProcess process(commandLine("train", endlessRun("private", {{"devices", "cpu:2"}})));
        awaitFirstStep(process, "private");
        std::vector<int> processes = process.workerPids();
        processes.push_back(process.pid());
        QCOMPARE(listeningAddresses(processes), std::set<std::string>{kLoopbackInProc});
    }

    void aSecondRunCannotTakeAFolderInUse() {
        WavtuneProcess process(commandLine("train", endlessRun("busy", {{"devices", "cpu"}})));
        awaitFirstStep(process, "busy");
        const Outcome second =
            runWavtune(commandLine("train", bench_.run("busy", {{"overwrite_output_dir", true}})));
        QCOMPARE(second.status, 2);
        VERIFY_CONTAINS(second.err, fmt::format("another run (process {})", process.pid()));
    }
};

WAVTUNE_TEST_SUITE(RanksTest)

}  // namespace wavtune::test

#include "ranks_test.moc"
