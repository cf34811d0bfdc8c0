#include "core/eval/review/clip_set.h"
#include "core/launch/queue/sweep_control.h"
#include "core/launch/workers/worker_setup.h"
#include "tests/commands/detached_bench.h"

namespace wavtune::test {

class SweepsTest : public QObject {
    Q_OBJECT

    static Arguments sweepLine(const Json& options, const Arguments& varied) {
        Arguments arguments = commandLine("sweep", options);
        for (const std::string& entry : varied) {
            arguments.insert(arguments.end(), {"--vary", entry});
        }
        arguments.emplace_back("--json");
        return arguments;
    }

private slots:
    void aSweepOfFourOnTwoCpuRanksSurvivesAKill() {
        const DetachedBench bench;
        const Json common = {{"max_steps", 150}, {"save_steps", 20}, {"eval_steps", 50}};
        const Arguments line =
            sweepLine(bench.run("sweep", with(common, {{"devices", "cpu:2"}, {"stop_laggards", false}})),
                      {"learning_rate=1e-3,1e-6", "seed=1,2"});
        const auto savedTrials = [&] {
            return std::ranges::count_if(knownRuns(), [](const KnownRun& run) {
                return !RunFolder(run.folder).checkpointSteps().empty();
            });
        };
        {
            WavtuneProcess first(line);
            first.waitUntil([&] { return savedTrials() >= 2; });
            kill(first.pid(), SIGKILL);
            readQueue().runner.signal(SIGKILL);
            QVERIFY(std::ranges::count_if(
                        knownRuns(), [](const KnownRun& run) { return run.process.signal(SIGKILL); }) <= 2);
        }
        QTRY_VERIFY(readQueue().isHalted() && std::ranges::none_of(knownRuns(), [](const KnownRun& run) {
                        return run.process.isAlive();
                    }));

        // This time one trial is killed, and the sweep starts it again by itself.
        WavtuneProcess second(line);
        second.waitUntil([&] { return savedTrials() == 4; });
        knownRunIn(bench / "sweep/4_1e-6_2").process.signal(SIGKILL);
        const Outcome outcome = second.finish();
        QVERIFY2(outcome.status == 0, outcome.err.c_str());

        const Json runs = Json::parse(outcome.out)["runs"];
        QCOMPARE(runs.size(), 4U);
        std::set<std::vector<ClipKey>> heldOut;
        for (size_t place = 0; place < runs.size(); ++place) {
            const Json& run = runs[place];
            const RunFolder folder(run["output_dir"].get<std::string>());
            QVERIFY(run["rank"] == place + 1 && run["state"] == "finished" &&
                    run["cer"]["low"] <= run["cer"]["high"]);
            QVERIFY(run["cer"]["value"] ==
                    readJsonObject(RunFolder(folder.best()).evalResults())["eval_cer"]);
            QCOMPARE(eventsOf<StartEvent>(folder.root()).back().devices.size(), 1U);
            heldOut.insert(keysOf(readPredictions(folder.predictions())));
        }
        QCOMPARE(heldOut.size(), 1U);

        ScopedEnvironment oneCore;
        oneCore.set("OMP_NUM_THREADS", std::to_string(std::max<size_t>(1, allowedCores().size() / 2)));
        train(bench.run("unbroken", with(common, {{"seed", 1}, {"eval_holdout", 0.1}})));
        QVERIFY(bench.weightsOf("sweep/1_1e-3_1") == bench.weightsOf("unbroken"));

        VERIFY_CONTAINS(runWavtune({"status", bench / "sweep"}).out, "1_1e-3_1");
        VERIFY_CONTAINS(runWavtune({"free", bench / "sweep"}).err, "name one of its trials");
        QCOMPARE(
            runWavtune({bench / "sweep", siblingProgram("wavtune")}, {"sh", "-c", "$1 compare $0/*"}).status,
            0);
        const Outcome three = runWavtune(
            {"compare", bench / "sweep/3_1e-6_1", bench / "sweep/1_1e-3_1", bench / "unbroken", "--json"});
        QVERIFY(Json::parse(three.out)["runs"][0]["values"].contains("learning_rate"));
        VERIFY_CONTAINS(runWavtune(sweepLine(bench.run("sweep"), {"seed=1,2"})).err,
                        "holds a sweep with other options");
    }

    void aTrialThatLearnsNothingIsStoppedEarly() {
        const DetachedBench bench;
        const Json options = {{"max_steps", 1500},
                              {"eval_steps", 100},
                              {"eval_file", bench.corpus},
                              {"train_on_all_clips", true},
                              {"save_strategy", "no"}};
        const Outcome outcome =
            runWavtune(sweepLine(bench.run("sweep", options), {"learning_rate=3e-3,1e-9"}));
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        const Json runs = Json::parse(outcome.out)["runs"];
        QVERIFY2(runs[0]["state"] == "finished" && runs[1]["state"] == "behind" && runs[1]["step"] < 1500,
                 outcome.out.c_str());
        QVERIFY(runs[1]["values"]["learning_rate"] == 1e-9 && runs[1]["p_value"] < 0.05);
    }

    void aTrialTakesTheFewestGpusThatFit() {
        DetachedBench bench;
        bench.environment.set("LD_LIBRARY_PATH", siblingProgram("stand_ins"));
        bench.environment.set("CUDA_VISIBLE_DEVICES", std::nullopt);
        // A run that has yet to choose its devices holds the queue, so nothing starts.
        SilentReporter silent;
        const RunProcess holder("sleep", {"600"});
        rememberRun({bench / "holder", holder}, silent);
        const fs::path large = bench / "large";
        writeTinyModel(large, tinyConfig(ModelStyle::LayerNorm));
        writeJson(large / "config.json",
                  with(tinyConfig(ModelStyle::LayerNorm),
                       {{"hidden_size", 1280}, {"intermediate_size", 5120}, {"num_hidden_layers", 48}}));
        Arguments line = sweepLine(
            bench.run("sweep",
                      {{"devices", "all"}, {"offload_optimizer", "none"}, {"offload_param", "none"}}),
            {fmt::format("model_name_or_path={},{}", bench.model.string(), large.string())});
        line.emplace_back("--detach");
        const Outcome outcome = runWavtune(line);
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        const std::vector<QueuedRun> queued = readQueue().runs;
        QVERIFY(queued.at(0).deviceCount == 1 && queued.at(1).deviceCount == 2);
        QCOMPARE(queued[1].options().integer("per_device_train_batch_size"), 3);
    }

    void stoppingEmptiesTheQueue() {
        const DetachedBench bench;
        WavtuneProcess sweep(sweepLine(bench.run("sweep", {{"max_steps", 1000000}}), {"seed=1,2,3"}));
        sweep.waitUntil([&] { return !lossesOf(bench / "sweep/1_1").empty(); });
        kill(sweep.pid(), SIGINT);
        QCOMPARE(sweep.finish().status, 130);
        QTRY_COMPARE_WITH_TIMEOUT(surveySweep(bench / "sweep").at(0).stateWord(), "stopped", 60'000);
        QVERIFY(!readQueue().hasWork() && !fs::exists(bench / "sweep/2_2"));
    }

    void checkpointsThatTrialsHaveYetToStartFromAreKept() {
        const DetachedBench bench;
        train(bench.run("first", {{"max_steps", 4}, {"save_steps", 1}, {"save_total_limit", 4}}));
        const RunFolder first(bench / "first");
        WavtuneProcess sweep(sweepLine(bench.run("sweep", {{"max_steps", 1000000}}),
                                       {fmt::format("model_name_or_path={},{}", first.checkpoint(1).native(),
                                                    first.checkpoint(2).native())}));
        sweep.waitUntil([&] { return !lossesOf(bench / "sweep/1_checkpoint-1").empty(); });
        QCOMPARE(runWavtune({"stop", bench / "sweep"}).status, 0);
        QVERIFY(readQueue().runs.empty());
        jsonOf({"train", "--queue",
                bench.write("next.json",
                            bench.run("next", {{"model_name_or_path", first.checkpoint(3)}}).dump())});
        QCOMPARE(runWavtune({"free", first.root()}).status, 0);
        QCOMPARE(first.checkpointSteps(), (std::vector<int64_t>{1, 2, 3}));
    }

    void badInputIsRefusedBeforeAnythingIsQueued() {
        const DetachedBench bench;
        for (const auto& [entry, message] :
             {std::pair("model_name_or_path=/absent," + bench.model.string(), "/absent"),
              {"learning_rat=1,2", "Did you mean --learning_rate"},
              {"eval_holdout=0.1,0.2", "scored on the same clips"},
              {"chars_to_ignore=e,i", "same clips and references"},
              {"seed", "has no values"},
              {"seed=1,x", "whole number"}}) {
            const Outcome outcome = runWavtune(sweepLine(bench.run("sweep"), {entry}));
            QCOMPARE(outcome.status, 2);
            VERIFY_CONTAINS(outcome.err, message);
        }
        VERIFY_CONTAINS(runWavtune(sweepLine(bench.run("corpus"), {"seed=1,2"})).err, "is not empty");
        QVERIFY(!fs::exists(bench / "sweep") && readQueue().runs.empty());
    }
};

WAVTUNE_TEST_SUITE(SweepsTest)

}  // namespace wavtune::test

#include "sweeps_test.moc"
