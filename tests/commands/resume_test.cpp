#include <csignal>

#include <QThread>

#include "tests/commands/workbench.h"

namespace wavtune::test {

class ResumeTest : public QObject {
    Q_OBJECT

    Workbench bench_{ModelStyle::LayerNorm};
    const Json everythingRandom_ = {{"hidden_dropout", 0.1},
                                    {"attention_dropout", 0.1},
                                    {"layerdrop", 0.3},
                                    {"mask_time_prob", 0.2},
                                    {"group_by_length", true}};

    /// From the folder alone.
    Outcome resume(const std::string& name, const Json& changes = Json::object()) const {
        return runWavtune(commandLine(
            "train", with({{"output_dir", bench_ / name}, {"resume_from_checkpoint", true}}, changes)));
    }

    /// Leaves a copy of a finished run as if it had been killed after the checkpoint of `step`.
    void copyUpTo(const std::string& finished, int64_t step, const std::string& name) const {
        const RunFolder copy(bench_ / name);
        fs::copy(bench_ / finished, copy.root(), fs::copy_options::recursive);
        fs::remove(copy.trainResults());
        fs::remove(copy.root() / "model.safetensors");
        for (const int64_t later : copy.checkpointSteps()) {
            if (later > step) {
                fs::remove_all(copy.checkpoint(later));
            }
        }
    }

private slots:
    void aSignalStopsCleanlyAndTheResumedRunEndsBitForBitTheSame_data() {
        QTest::addColumn<int>("signal");
        QTest::addColumn<QString>("devices");
        QTest::newRow("SIGINT") << SIGINT << "cpu";
        QTest::newRow("SIGHUP") << SIGHUP << "cpu";
        QTest::newRow("SIGTERM") << SIGTERM << "cpu:2";
    }
    void aSignalStopsCleanlyAndTheResumedRunEndsBitForBitTheSame() {
        QFETCH(int, signal);
        QFETCH(QString, devices);
        const std::string name = QTest::currentDataTag();
        // At a constant rate the length of a run does not matter, so this one can be too long to end by
        // itself.
        const Json options =
            with(everythingRandom_, {{"devices", devices.toStdString()}, {"lr_scheduler_type", "constant"}});
        WavtuneProcess process(commandLine("train", bench_.run(name, with(options, {{"max_steps", 1e6}}))));
        process.waitUntil([&] { return eventsOf<StepEvent>(bench_ / name).size() >= 3; });
        // As `timeout` does: twice, and to the workers too.
        for (const int pid : process.workerPids()) {
            kill(pid, signal);
        }
        kill(process.pid(), signal);
        QThread::usleep(500);
        kill(process.pid(), signal);
        QCOMPARE(process.finish().status, 128 + signal);
        QCOMPARE(eventsOf<EndEvent>(bench_ / name).at(0).status, "stopped");
        const int64_t stoppedAt = eventsOf<StepEvent>(bench_ / name).back().step;
        QCOMPARE(RunFolder(bench_ / name).checkpointSteps().back(), stoppedAt);

        QCOMPARE(resume(name, {{"max_steps", stoppedAt + 7}}).status, 0);
        train(bench_.run(name + "-unbroken", with(options, {{"max_steps", stoppedAt + 7}})));
        QCOMPARE(lossesOf(bench_ / name), lossesOf(bench_ / (name + "-unbroken")));
        QVERIFY(bench_.weightsOf(name) == bench_.weightsOf(name + "-unbroken"));
        QCOMPARE(readJsonObject(RunFolder(bench_ / name).trainResults())["train_loss"].get<double>(),
                 readJsonObject(RunFolder(bench_ / (name + "-unbroken")).trainResults())["train_loss"]
                     .get<double>());
    }

    void aHalfWrittenCheckpointIsPassedOver() {
        train(bench_.run("whole", with(everythingRandom_, {{"max_steps", 30}, {"save_steps", 10}})));
        copyUpTo("whole", 20, "torn");
        fs::resize_file(bench_ / "torn/checkpoint-20/optimizer.safetensors", 1000);
        const Outcome outcome = resume("torn");
        QCOMPARE(outcome.status, 0);
        VERIFY_CONTAINS(outcome.err, "damaged checkpoint-20");
        VERIFY_CONTAINS(outcome.err, "Resuming from " + (bench_ / "torn/checkpoint-10").string());
        QVERIFY(bench_.weightsOf("torn") == bench_.weightsOf("whole"));
    }

    void aRunWithAddedNoiseIsResumedAndReplaced() {
        const Json options = {{"noise_file", bench_ / "corpus"}, {"noise_prob", 0.5}, {"save_steps", 4}};
        train(bench_.run("noisy", options));
        copyUpTo("noisy", 4, "noisy again");
        const Outcome outcome = resume("noisy again");
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        QVERIFY(bench_.weightsOf("noisy again") == bench_.weightsOf("noisy"));
        train(bench_.run("noisy again", with(options, {{"overwrite_output_dir", true}})));
    }

    void aRunKeepsItsUpdatesOnOtherDevices_data() {
        QTest::addColumn<bool>("gpu");
        QTest::newRow("three ranks") << false;
        QTest::newRow("a GPU") << true;
    }
    void aRunKeepsItsUpdatesOnOtherDevices() {
        QFETCH(bool, gpu);
        SKIP_IF_SHORT_OF_GPUS(gpu);
        const std::string name = QTest::currentDataTag();
        train(bench_.run(name + " before", {{"save_steps", 4}, {"layerdrop", 0.3}, {"mask_time_prob", 0.2}}));
        copyUpTo(name + " before", 4, name);
        QCOMPARE(resume(name, {{"devices", gpu ? "0" : "cpu:3"}}).status, 0);
        QCOMPARE(eventsOf<StartEvent>(bench_ / name).back().step, 4);
        VERIFY_NO_FAULT(weightMismatch(bench_.weightsOf(name), bench_.weightsOf(name + " before")));
    }

    void theBestModelSurvivesRotationAndAMove() {
        // Scored against transcripts that it is not taught, the model gets worse as it learns.
        std::vector<SpokenText> unlike(4);
        for (size_t i = 0; i < unlike.size(); ++i) {
            unlike[i] = {bench_ / fmt::format("corpus/clip{}.wav", i), "zyxw"};
        }
        const Json options = {{"eval_file", writeManifest(bench_ / "unlike.jsonl", unlike)},
                              {"eval_steps", 7},
                              {"metric_for_best_model", "loss"},
                              {"learning_rate", 0.01},
                              {"max_steps", 80},
                              {"save_steps", 20},
                              {"save_total_limit", 2},
                              {"load_best_model_at_end", true}};
        train(bench_.run("first", options));
        QCOMPARE(RunFolder(bench_ / "first").checkpointSteps(), std::vector<int64_t>({60, 80}));
        const EvalEvent best = std::ranges::min(eventsOf<EvalEvent>(bench_ / "first"), {}, &EvalEvent::loss);
        QVERIFY(best.best && best.step < 60 && best.step % 20 != 0);
        const Tensors bestWeights = bench_.weightsOf("first/best");
        QVERIFY(bestWeights != bench_.weightsOf("first/checkpoint-80"));

        copyUpTo("first", 60, "moved");
        fs::remove_all(bench_ / "first");
        QCOMPARE(runWavtune({"train", bench_ / "moved/run.json", "--resume_from_checkpoint", "true"}).status,
                 0);
        QVERIFY(!fs::exists(bench_ / "first"));
        QVERIFY(bench_.weightsOf("moved") == bestWeights);
        QCOMPARE(readJsonObject(RunFolder(bench_ / "moved").evalResults())["eval_loss"].get<double>(),
                 best.loss);
        QCOMPARE(readFile(bench_ / "moved/predictions.jsonl", kMiB),
                 readFile(bench_ / "moved" / best.predictions, kMiB));
    }

    void aResumeKeepsTheOptionsThatItDoesNotRepeat() {
        train(bench_.run("tuned", {{"save_steps", 5}, {"weight_decay", 0.5}}));
        copyUpTo("tuned", 5, "forgetful");
        const Outcome outcome = train(bench_.run(
            "forgetful", {{"resume_from_checkpoint", true}, {"max_steps", nullptr}, {"logging_steps", 2}}));
        VERIFY_CONTAINS(outcome.err, "Changed since the run began: --logging_steps 2");
        QVERIFY(bench_.weightsOf("forgetful") == bench_.weightsOf("tuned"));
    }

    void aLoneCheckpointIsNeverClearedAway() {
        train(bench_.run("source", {{"save_steps", 5}}));
        fs::create_directory(bench_ / "lone");
        fs::copy(bench_ / "source/checkpoint-5", bench_ / "lone/checkpoint-5");
        const Json options =
            bench_.run("lone", {{"resume_from_checkpoint", true}, {"overwrite_output_dir", true}});
        train(options);
        QVERIFY(bench_.weightsOf("lone") == bench_.weightsOf("source"));

        fs::remove_all(bench_ / "lone/checkpoint-10");
        bench_.write("lone/checkpoint-5/config.json", "{");
        VERIFY_CONTAINS(runWavtune(commandLine("train", options)).err, "error: no checkpoint in");
        QVERIFY(fs::exists(bench_ / "lone/checkpoint-5/model.safetensors"));
    }

    void changedDataIsRefused() {
        train(bench_.run("changed", {{"save_steps", 5}}));
        const Outcome outcome = resume("changed", {{"max_train_samples", 19}});
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, "the training data or its text options have changed");
    }

    void aFinishedRunWithoutCheckpointsIsNotStartedAgain() {
        train(bench_.run("done", {{"save_strategy", "no"}, {"resume_from_checkpoint", true}}));
        const Outcome outcome = resume("done");
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, "has finished");
    }
};

WAVTUNE_TEST_SUITE(ResumeTest)

}  // namespace wavtune::test

#include "resume_test.moc"
