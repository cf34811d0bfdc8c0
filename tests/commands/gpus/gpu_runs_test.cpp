#include "core/launch/workers/rank_process.h"
#include "core/train/run/checkpoint.h"
#include "tests/commands/streams/simulated_cards.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

/// What the commands decide for GPUs, and do when one faults, on the simulated accelerator.
class GpuRunsTest : public QObject {
    Q_OBJECT

    Workbench bench_;
    std::optional<ScopedEnvironment> environment_;

    Json onGpus(const std::string& name, const Json& changes = Json::object()) const {
        return with(bench_.run(name, {{"devices", "2,3"}, {"max_steps", 4}, {"layerdrop", 0}}), changes);
    }

    /// A copy of `wavtune` whose workers run `script` first. There, `setting NAME` gives a number of the
    /// WorkerSetup, and $kernels the job's option.
    Arguments withWorkersThatRun(const std::string& script) const {
        const fs::path folder = bench_ / "programs";
        fs::create_directories(folder);
        fs::copy_file(siblingProgram("wavtune"), folder / "wavtune", fs::copy_options::skip_existing);
        fs::remove(folder / "torch");
        fs::create_directory_symlink(siblingProgram("torch"), folder / "torch");
        writeFileAtomically(
            folder / "wavtune-worker",
            fmt::format(
                "#!/bin/bash\n"
                "setting() {{ sed -E \"s/.*\\\"$1\\\":([0-9]+).*/\\1/\" <<<\"$WAVTUNE_WORKER_SETUP\"; }}\n"
                "kernels=auto\n"
                "LC_ALL=C grep -qa 'kernels.\\{{1,3\\}}aten' \"/proc/self/fd/$(setting job_file)\" && "
                "kernels=aten\n"
                "{}\n"
                "exec '{}'\n",
                script, siblingProgram("wavtune-worker").string()));
        fs::permissions(folder / "wavtune-worker", fs::perms::owner_all);
        return {folder / "wavtune"};
    }

    /// The first GPU faults at that launch of our own kernels.
    static Arguments faultingAt(int launch) {
        return {"env", fmt::format("SIMULATED_FAULT=kernel_address 0 {}", launch), siblingProgram("wavtune")};
    }

    EngineSettings engineOf(const std::string& checkpoint) const {
        return readTrainingState(bench_ / checkpoint).engine;
    }

private slots:
    void initTestCase() {
        useSimulatedCards(environment_.emplace());
        environment_->set("WAVTUNE_CACHE", bench_ / "cache");
        train(onGpus("unbroken", {{"precision", "fp32"}, {"max_steps", 12}}));
    }

    void cleanupTestCase() { environment_.reset(); }

    void aKernelFaultNeverCostsTheRun_data() {
        QTest::addColumn<int>("launch");
        QTest::addColumn<bool>("hasCheckpoint");
        QTest::newRow("at the start") << 3 << false;
        QTest::newRow("after a checkpoint") << 300 << true;
    }

    void aKernelFaultNeverCostsTheRun() {
        QFETCH(int, launch);
        QFETCH(bool, hasCheckpoint);
        const std::string name = QTest::currentDataTag();
        const Outcome outcome = runWavtune(
            commandLine("train", onGpus(name, {{"precision", "fp32"}, {"max_steps", 12}, {"save_steps", 2}})),
            faultingAt(launch));
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        const std::vector<StartEvent> starts = eventsOf<StartEvent>(bench_ / name);
        QCOMPARE(starts.size(), 2U);
        QCOMPARE(starts[1].step > 0, hasCheckpoint);
        VERIFY_CONTAINS(outcome.err,
                        fmt::format("Restarting from step {} with --kernels aten", starts[1].step));
        VERIFY_CONTAINS(outcome.err, "illegal memory access");
        QVERIFY(eventsOf<ErrorEvent>(bench_ / name).empty());
        VERIFY_NO_FAULT(normMismatch(lossesOf(bench_ / name), lossesOf(bench_ / "unbroken"), 1e-4));
        QCOMPARE(readJsonObject(bench_ / name / "trainer_state.json").at("global_step").get<int>(), 12);
    }

    void anEvaluationSurvivesAKernelFaultInHalfPrecision() {
        const Json options = {
            {"model_name_or_path", bench_.model}, {"eval_file", bench_.corpus}, {"devices", "2"}};
        const auto lossOf = [&](const std::string& name, const Json& changes, const Arguments& program) {
            runWavtune(commandLine("eval", with(with(options, changes), {{"output_dir", bench_ / name}})),
                       program);
            return readJsonObject(bench_ / name / "eval_results.json").at("eval_loss").get<double>();
        };
        const double loss = lossOf("faulted", Json::object(), faultingAt(3));
        QCOMPARE(eventsOf<StartEvent>(bench_ / "faulted").size(), 2U);
        QCOMPARE(loss, lossOf("bf16", {{"precision", "bf16"}, {"kernels", "aten"}}, wavtuneProgram()));
        QVERIFY(loss != lossOf("fp32", {{"precision", "fp32"}, {"kernels", "aten"}}, wavtuneProgram()));
    }

    void aFaultWithPyTorchsKernelsEndsTheRun() {
        const Arguments alwaysFaulting = withWorkersThatRun(
            fmt::format("echo '{{\"kind\": \"pulse\", \"attached\": 0, \"joined\": true}}' >&\"$(setting "
                        "heartbeat_socket)\"\n"
                        "printf 'with %s kernels' $kernels >&\"$(setting exit_message_file)\"\n"
                        "exit {}\n",
                        kExitKernelFault));
        for (const auto& [kernels, starts] : {std::pair("auto", 2U), std::pair("aten", 1U)}) {
            const Json options = onGpus(kernels, {{"devices", "2"}, {"kernels", kernels}});
            QCOMPARE(runWavtune(commandLine("train", options), alwaysFaulting).status, 1);
            QCOMPARE(eventsOf<StartEvent>(bench_ / kernels).size(), starts);
            VERIFY_CONTAINS(eventsOf<ErrorEvent>(bench_ / kernels).at(0).message, "failed with aten kernels");
        }
    }

    void aResumedRunSendsItsGradientsAsBefore() {
        train(onGpus("half", {{"max_steps", 1}, {"save_steps", 1}}));
        QVERIFY(engineOf("half/checkpoint-1").reducesInHalf);

        // As release 0.1.0 did by default.
        train(onGpus("full", {{"max_steps", 1}, {"save_steps", 1}, {"reduce_precision", "fp32"}}));
        fs::remove(RunFolder(bench_ / "full").config());
        train(onGpus(
            "full",
            {{"max_steps", 2}, {"save_steps", 1}, {"resume_from_checkpoint", true}, {"kernels", "aten"}}));
        QVERIFY(!engineOf("full/checkpoint-2").reducesInHalf);
    }

    void aResumedRunKeepsItsShardingThoughAnotherIsNowThoughtFaster() {
        train(onGpus("sharded", {{"max_steps", 1}, {"save_steps", 1}}));
        TrainingState state = readTrainingState(bench_ / "sharded/checkpoint-1");
        QVERIFY(state.engine.zeroStage < 3);
        state.engine.zeroStage = 3;
        writeTrainingState(bench_ / "sharded/checkpoint-1", state);
        train(onGpus("sharded", {{"max_steps", 2}, {"resume_from_checkpoint", true}}));
        QCOMPARE(engineOf("sharded/checkpoint-2").zeroStage, 3);
    }

    void planPredictsScalingFromWhatDoctorMeasured() {
        const auto scaling = [this] {
            Arguments planning = commandLine("plan", onGpus("planned", {{"devices", "0,2"}}));
            planning.emplace_back("--json");
            return Json::parse(runWavtune(planning).out).at("scaling");
        };
        QCOMPARE(scaling().at("link_is_measured").get<bool>(), false);
        const Json timed =
            Json::parse(runWavtune({"doctor", "--devices", "0,2", "--json"}).out).at("all_reduce");
        const Json measured = scaling();
        QCOMPARE(measured.at("link_is_measured").get<bool>(), true);
        // Of two ranks, each sends half of the bytes twice.
        QCOMPARE(measured.at("link_bytes_per_second").get<double>(),
                 timed.at("bytes").get<double>() / timed.at("seconds").get<double>());
    }

    void torchLogsAtTheLevelThatIsAskedFor() {
        const auto messagesAt = [](const char* level) {
            ScopedEnvironment environment;
            environment.set("TORCH_CPP_LOG_LEVEL", level);
            return runWavtune({"doctor", "--devices", "cpu:2"}).err;
        };
        VERIFY_CONTAINS(messagesAt("INFO"), "[c10d]");
        QVERIFY(messagesAt("ERROR").find("[c10d]") == std::string::npos);
    }
};

WAVTUNE_TEST_SUITE(GpuRunsTest)

}  // namespace wavtune::test

#include "gpu_runs_test.moc"
