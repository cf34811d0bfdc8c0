#include <csignal>

#include <sys/stat.h>

#include "core/train/run/checkpoint.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

class FailuresTest : public QObject {
    Q_OBJECT

    Workbench bench_;

    /// A copy of `wavtune` whose workers run `script` first, and which finds the stand-in's four GPUs.
    Arguments withWorkerScript(const std::string& folder, const std::string& script) const {
        const fs::path worker = bench_.write(
            folder + "/wavtune-worker",
            fmt::format("#!/bin/sh\n{}\nexec '{}'\n", script, siblingProgram("wavtune-worker").string()));
        fs::permissions(worker, fs::perms::owner_all);
        fs::copy_file(siblingProgram("wavtune"), bench_ / folder / "wavtune");
        fs::copy_symlink(siblingProgram("torch"), bench_ / folder / "torch");
        return {"env", "--unset=NCCL_P2P_DISABLE", "--unset=CUDA_VISIBLE_DEVICES",
                "LD_LIBRARY_PATH=" + siblingProgram("stand_ins").string(), bench_ / folder / "wavtune"};
    }

private slots:
    void aRankThatNeverJoinsTheFirstAllReduceIsNamed() {
        const Outcome outcome =
            runWavtune(commandLine("train", bench_.run("absent", {{"devices", "cpu:2"}, {"ddp_timeout", 2}})),
                       withWorkerScript("absent-bin", R"([ "$RANK" = 1 ] && exec sleep 600)"));
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.err, "rank 1 (CPU 1) is stopped or frozen");
        VERIFY_CONTAINS(outcome.err, "the first all-reduce did not end within 2 s");
        VERIFY_CONTAINS(outcome.err, "NCCL_P2P_DISABLE=1");
    }

    void gpusThatHangAtTheStartGetOneTryWithoutPeerAccess() {
        const fs::path log = bench_ / "tries";
        const std::string script =
            fmt::format(R"([ "$RANK" = 1 ] && echo "$CUDA_VISIBLE_DEVICES $NCCL_P2P_DISABLE" >>'{}')"
                        "\nexec sleep 600",
                        log.string());
        const Outcome outcome =
            runWavtune(commandLine("train", bench_.run("hung", {{"devices", "3,0"}, {"ddp_timeout", 3}})),
                       withWorkerScript("hung-bin", script));
        QCOMPARE(outcome.status, 1);
        const std::string cards =
            "GPU-30000000-0000-0000-0000-000000000000,GPU-00000000-0000-0000-0000-000000000000";
        QCOMPARE(readFile(log, kMiB), fmt::format("{0} \n{0} 1\n", cards));
        VERIFY_CONTAINS(outcome.err, "Trying once more with NCCL_P2P_DISABLE=1");
        VERIFY_CONTAINS(eventsOf<ErrorEvent>(bench_ / "hung").at(0).message,
                        "NCCL_P2P_DISABLE=1 did not help");
        // The stand-in's cards are idle, and are sampled although no worker ever got going.
        QCOMPARE(eventsOf<UsageEvent>(bench_ / "hung").at(0).limit, 16384 * kMiB);
    }

    void aLoneRankThatIsAliveButStuckIsEnded() {
        // Opening a pipe that nobody reads waits for ever, as a dead file server does.
        fs::create_directory(bench_ / "stuck");
        QCOMPARE(mkfifo((bench_ / "stuck/train_results.json.partial").c_str(), 0600), 0);
        const Outcome outcome = runWavtune(
            commandLine("train", bench_.run("stuck", {{"ddp_timeout", 3}, {"overwrite_output_dir", true}})));
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.err, "error: rank 0 (CPU) is stuck while ");
        VERIFY_CONTAINS(outcome.err, "--resume_from_checkpoint true");
    }

    void aFullDiskKeepsTheLastCheckpointAndSaysSo() {
        const Json options = bench_.run(
            "full", {{"max_steps", 4}, {"save_steps", 2}, {"save_total_limit", 1}, {"max_restarts", 3}});
        train(options);
        const RunFolder folder(bench_ / "full");
        // Room for the weights of a checkpoint, but not for its moments.
        const auto limit = fs::file_size(folder.checkpoint(4) / "model.safetensors") + 1000;
        // The limit would also cut short the files in which a build counts the lines that have run.
        const std::string counts = "GCOV_PREFIX=" + (bench_ / "counts").string();
        const Outcome outcome = runWavtune(
            commandLine("train", with(options, {{"max_steps", 8}, {"resume_from_checkpoint", true}})),
            {"env", counts, "prlimit", fmt::format("--fsize={}", limit), wavtuneProgram().front()});
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.err, "error: the disk is full");
        VERIFY_CONTAINS(eventsOf<ErrorEvent>(folder.root()).at(0).message, "checkpoint-4 is kept");
        QCOMPARE(eventsOf<StartEvent>(folder.root()).size(), 2);
        QCOMPARE(folder.checkpointSteps(), std::vector<int64_t>{4});
        QCOMPARE(inputErrorOf([&] { requireWholeCheckpoint(folder.checkpoint(4)); }), "");
        QVERIFY(!fs::exists(folder.staging()));
    }

    void aFailedRunRestartsItselfAsOftenAsItMay() {
        // New adapters are drawn at the start, and must not be drawn again.
        writeTinyModel(bench_ / "adaptable", tinyConfig(ModelStyle::LayerNorm));
        const Json options = {{"devices", "cpu:2"},     {"model_name_or_path", bench_ / "adaptable"},
                              {"train_adapters", true}, {"target_language", "twi"},
                              {"hidden_dropout", 0.1},  {"lr_scheduler_type", "constant"},
                              {"save_steps", 3}};
        const fs::path folder = bench_ / "phoenix";
        WavtuneProcess process(commandLine(
            "train", bench_.run("phoenix", with(options, {{"max_steps", 1e6}, {"max_restarts", 1}}))));
        process.waitUntil([&] { return !eventsOf<CheckpointEvent>(folder).empty(); });
        QCOMPARE(kill(process.workerPids().at(1), SIGKILL), 0);
        process.waitUntil([&] { return eventsOf<StartEvent>(folder).size() == 2; });
        const int64_t from = eventsOf<StartEvent>(folder).back().step;
        QVERIFY(from >= 3);
        process.waitUntil([&] { return eventsOf<StepEvent>(folder).back().step > from + 4; });
        QCOMPARE(kill(process.workerPids().at(0), SIGKILL), 0);
        const Outcome outcome = process.finish();
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.err, fmt::format("Restart 1 of 1, from step {}: rank 1 ", from));
        VERIFY_CONTAINS(outcome.err, "error: rank 0 ");

        const std::vector<float> losses = lossesOf(folder);
        train(bench_.run("unbroken", with(options, {{"max_steps", losses.size()}})));
        QCOMPARE(losses, lossesOf(bench_ / "unbroken"));
    }
};

WAVTUNE_TEST_SUITE(FailuresTest)

}  // namespace wavtune::test

#include "failures_test.moc"
