#include <fcntl.h>

#include "core/train/run/run_summary.h"
#include "tests/commands/detached_bench.h"

namespace wavtune::test {

/// Runs that other machines hold: Slurm's jobs, and those seen through a copy or a mount.
class ClustersTest : public QObject {
    Q_OBJECT

    static std::string stateOf(const fs::path& run) {
        return Json::parse(runWavtune({"status", run, "--json"}).out)["state"];
    }

    static void standInForSlurm(DetachedBench& bench) {
        fs::create_directory(bench / "slurm");
        for (const char* name : {"sbatch", "squeue", "scancel", "scontrol"}) {
            fs::create_symlink(sourceFolder() / "tests/stand_ins/slurm.sh", bench / "slurm" / name);
        }
        bench.environment.set("PATH", (bench / "slurm:").string() + environmentValue("PATH"));
    }

private slots:
    void aJobSavesAndRequeuesBeforeItsLimit() {
        DetachedBench bench;
        standInForSlurm(bench);
        const fs::path run = bench / "it's $HOME";
        const Json options = bench.run(
            run.filename(),
            {{"max_steps", 1000000}, {"slurm_minutes", 60}, {"slurm_gpus", 2}, {"slurm_partition", "gpu"}});
        VERIFY_CONTAINS(runWavtune(commandLine("train", with(options, {{"slurm_partition", "absent"}}))).err,
                        "invalid partition specified");
        VERIFY_CONTAINS(train(options).err, "Slurm job 7");
        for (const char* argument :
             {"--time=60\n", "--gres=gpu:2\n", "--partition=gpu\n", "--signal=B:1@300\n"}) {
            VERIFY_CONTAINS(readFile(bench / "slurm/arguments", kMiB), argument);
        }
        QCOMPARE(stateOf(run), "preparing");

        size_t steps = 0;
        for (const char* restarts : {"SLURM_RESTART_COUNT=", "SLURM_RESTART_COUNT=1"}) {
            WavtuneProcess job({bench / "slurm/script"}, {"env", "SLURM_JOB_ID=7", restarts, "sh"});
            job.waitUntil([&] { return lossesOf(run).size() > steps; });
            QCOMPARE(eventsOf<StartEvent>(run).back().step, static_cast<int64_t>(steps));
            kill(job.pid(), SIGHUP);
            QCOMPARE(job.finish().status, 0);
            QVERIFY(fs::remove(bench / "slurm/requeued"));
            steps = lossesOf(run).size();
            QCOMPARE(stateOf(run), "preparing");
        }
        QCOMPARE(runWavtune({"stop", run}).status, 0);
        QCOMPARE(stateOf(run), "stopped");
    }

    void aCopyOfAHealthyRunIsNeverCalledCrashed() {
        const DetachedBench bench;
        WavtuneProcess run(
            commandLine("train", bench.run("run", {{"max_steps", 1000000}, {"save_strategy", "no"}})));
        run.waitUntil([&] { return !lossesOf(bench / "run").empty(); });
        fs::create_directory(bench / "copy");
        for (const char* name : {"run.json", "events.jsonl"}) {
            fs::copy_file(bench / "run" / name, bench / "copy" / name);
        }
        QCOMPARE(stateOf(bench / "copy"), "running");
        VERIFY_CONTAINS(runWavtune({"stop", bench / "copy"}).err, "started elsewhere");

        kill(run.pid(), SIGKILL);
        run.finish();
        QCOMPARE(stateOf(bench / "copy"), "unknown");
        QVERIFY(!summarizeRun(RunFolder(bench / "copy")).canResume());
        fs::rename(bench / "run", bench / "moved");
        QCOMPARE(stateOf(bench / "moved"), "crashed");
    }

    void aRunOnAMountGetsNoSecondWriter() {
        const DetachedBench bench;
        const Json options = bench.run("run", {{"max_steps", 2}});
        train(options);
        const RunFolder folder(bench / "run");
        const Json start = with(Json(StartEvent{.totalSteps = 9, .origin = {.host = "far-away", .pid = 1}}),
                                {{"event", "start"}, {"time", eventTimeNow() - 3600}});
        writeAll(openFile(folder.events(), O_WRONLY | O_APPEND), toLine(start) + '\n', folder.events());
        VERIFY_CONTAINS(runWavtune({"status", folder.root()}).out, "was started on far-away");

        EventWriter farAway(folder.events());
        farAway.write(UsageEvent());
        QCOMPARE(stateOf(folder.root()), "running");
        WavtuneProcess second(
            commandLine("train", with(options, {{"resume_from_checkpoint", true}, {"max_steps", 4}})));
        QTRY_VERIFY_WITH_TIMEOUT((farAway.write(UsageEvent()), !isRunning(second.pid())), 30'000);
        VERIFY_CONTAINS(second.finish().err, "a run on another machine is writing to");
    }
};

WAVTUNE_TEST_SUITE(ClustersTest)

}  // namespace wavtune::test

#include "clusters_test.moc"
