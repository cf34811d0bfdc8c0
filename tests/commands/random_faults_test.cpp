#include <csignal>

#include <QThread>

#include "core/base/random.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

/// Breaks runs at seeded moments. WAVTUNE_FAULT_MOMENTS=50 tries more than the usual few.
class RandomFaultsTest : public QObject {
    Q_OBJECT

    static constexpr int kSaveSteps = 2;

    Workbench bench_{ModelStyle::LayerNorm};
    // At a constant rate the length of a run does not matter, so one unbroken run serves for all.
    const Json options_ = {
        {"devices", "cpu:2"},    {"per_device_train_batch_size", 3}, {"lr_scheduler_type", "constant"},
        {"hidden_dropout", 0.1}, {"attention_dropout", 0.1},         {"layerdrop", 0.3},
        {"mask_time_prob", 0.2}, {"eval_file", bench_.corpus},       {"max_eval_samples", 4},
        {"eval_steps", 3},       {"save_steps", kSaveSteps},         {"save_total_limit", 1}};
    std::map<int, std::map<std::string, int64_t>> lastSteps_;  ///< of each resumed run, by ZeRO stage

    /// Moments take turns: in a save, among the updates and evaluations, in a save, and in the start.
    void awaitMoment(WavtuneProcess& process, const RunFolder& folder, int moment, Random& random) const {
        process.waitUntil([&] { return process.workerPids().size() == 2; });
        if (moment % 4 == 3) {
            QThread::msleep(random.below(1000));
            return;
        }
        const int64_t step = 1 + random.below(12);
        process.waitUntil([&] { return std::ssize(eventsOf<StepEvent>(folder.root())) >= step; });
        if (moment % 2 == 0) {
            process.waitUntil([&] { return fs::exists(folder.staging()); });
        }
        QThread::usleep(random.below(moment % 2 == 0 ? 2000 : 50'000));
    }

private slots:
    void aBrokenRunEndsAndResumes_data() {
        QTest::addColumn<int>("moment");
        const int asked = qEnvironmentVariableIntValue("WAVTUNE_FAULT_MOMENTS");
        for (int moment = 0; moment < (asked > 0 ? asked : 3); ++moment) {
            QTest::addRow("%d, %s", moment,
                          std::array{"rank killed", "launcher killed", "rank stopped"}[moment % 3])
                << moment;
        }
    }
    void aBrokenRunEndsAndResumes() {
        QFETCH(int, moment);
        Random random(RandomKey(2026).with(moment));
        const std::string name = std::to_string(moment);
        const RunFolder folder(bench_ / name);
        const bool hitsLauncher = moment % 3 == 1;
        const bool stops = moment % 3 == 2;
        const int zeroStage = 3 - moment / 12 % 4;
        WavtuneProcess process(
            commandLine("train", bench_.run(name, with(options_, {{"max_steps", 1e6},
                                                                  {"zero_stage", zeroStage},
                                                                  {"ddp_timeout", stops ? 4 : 60}}))));
        awaitMoment(process, folder, moment, random);
        const std::vector<int> workers = process.workerPids();
        const int64_t rank = random.below(2);
        QCOMPARE(kill(hitsLauncher ? process.pid() : workers.at(rank), stops ? SIGSTOP : SIGKILL), 0);
        const Outcome outcome = process.finish();
        QCOMPARE(outcome.status, hitsLauncher ? -1 : 1);
        if (!hitsLauncher) {
            VERIFY_CONTAINS(outcome.err.substr(outcome.err.rfind("error: ")), fmt::format("rank {} ", rank));
        }
        QTRY_VERIFY(std::ranges::none_of(workers, isRunning));

        const int64_t lastStep = (std::ssize(lossesOf(folder.root())) / kSaveSteps + 2) * kSaveSteps;
        const Outcome resumed = train({{"output_dir", folder.root()},
                                       {"resume_from_checkpoint", true},
                                       {"max_steps", lastStep},
                                       {"ddp_timeout", 60}});
        QCOMPARE(resumed.err.find("damaged"), std::string::npos);
        lastSteps_[zeroStage][name] = lastStep;
    }

    /// Each resumed run has the unbroken run's weights. One such run serves all the moments that were tried.
    void cleanupTestCase() {
        QVERIFY(!lastSteps_.empty());
        for (const auto& [zeroStage, runs] : lastSteps_) {
            int64_t longest = 0;
            for (const auto& run : runs) {
                longest = std::max(longest, run.second);
            }
            const std::string unbroken = fmt::format("unbroken-{}", zeroStage);
            train(bench_.run(unbroken, with(options_, {{"zero_stage", zeroStage},
                                                       {"max_steps", longest},
                                                       {"save_total_limit", nullptr}})));
            for (const auto& [name, lastStep] : runs) {
                const Tensors expected =
                    bench_.weightsOf(fmt::format("{}/checkpoint-{}", unbroken, lastStep));
                QVERIFY2(bench_.weightsOf(name) == expected, name.c_str());
            }
        }
    }
};

WAVTUNE_TEST_SUITE(RandomFaultsTest)

}  // namespace wavtune::test

#include "random_faults_test.moc"
