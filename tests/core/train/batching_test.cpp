#include <numeric>

#include "core/train/batching/augmentation.h"
#include "core/train/batching/sampler.h"
#include "core/train/schedule/step_schedule.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class BatchingTest : public QObject {
    Q_OBJECT

    static std::vector<double> randomDurations(Random& random, int64_t count) {
        std::vector<double> durations(count);
        std::ranges::generate(durations, [&random] { return 0.5 + 20 * std::pow(random.uniform(), 2); });
        return durations;
    }

    static std::vector<int64_t> upTo(int64_t count) {
        std::vector<int64_t> indices(count);
        std::iota(indices.begin(), indices.end(), 0);
        return indices;
    }

private slots:
    void anEpochVisitsEveryClipOnceAndAnyStepCanBeAskedFirst() {
        Random random(RandomKey(1));
        for (int trial = 0; trial < 300; ++trial) {
            const std::vector<double> durations = randomDurations(random, 1 + random.below(120));
            const BatchPlan plan{trial % 2 * (1 + random.below(9)), 1 + 60 * random.uniform(),
                                 std::array{"random", "group_by_length", "sequential"}[trial % 3], trial};
            Sampler sampler(plan, durations);
            std::vector<int64_t> seen;
            for (int64_t step = sampler.updatesPerEpoch() + 1; step <= 2 * sampler.updatesPerEpoch();
                 ++step) {
                const std::vector<int64_t> clips = sampler.clipsOf(step);
                QVERIFY(!clips.empty());
                QVERIFY(plan.clipsPerUpdate == 0 || std::ssize(clips) <= plan.clipsPerUpdate);
                seen.insert(seen.end(), clips.begin(), clips.end());
            }
            QCOMPARE(sampler.clipsOf(1), Sampler(plan, durations).clipsOf(1));
            std::ranges::sort(seen);
            QCOMPARE(seen, upTo(std::ssize(durations)));
        }
    }

    void ordersDifferByEpochAndGroupingNarrowsLengths() {
        Random random(RandomKey(2));
        const std::vector<double> durations = randomDurations(random, 800);
        const auto paddedSeconds = [&](const char* order) {
            Sampler sampler({8, 0, order, 1}, durations);
            double total = 0;
            for (int64_t step = 1; step <= 100; ++step) {
                total += 8 * durations[std::ranges::max(sampler.clipsOf(step), {},
                                                        [&](int64_t clip) { return durations[clip]; })];
            }
            return total / secondsOf(upTo(800), durations);
        };
        QVERIFY(paddedSeconds("group_by_length") < 1.1 && paddedSeconds("random") > 2);
        Sampler sampler({8, 0, "random", 1}, durations);
        QVERIFY(sampler.clipsOf(1) != sampler.clipsOf(101));
        QVERIFY(sampler.clipsOf(1) != Sampler({8, 0, "random", 2}, durations).clipsOf(1));
        QCOMPARE(Sampler({8, 0, "sequential", 1}, durations).clipsOf(1), upTo(8));
    }

    void updatesInSecondsStayWithinAClipOfTheTarget() {
        Random random(RandomKey(3));
        const std::vector<double> durations = randomDurations(random, 2000);
        Sampler sampler({0, 200, "random", 1}, durations);
        for (int64_t step = 1; step <= sampler.updatesPerEpoch(); ++step) {
            QVERIFY(std::abs(secondsOf(sampler.clipsOf(step), durations) - 200) < 20.5 + 3);
        }
    }

    void aPartitionIsWholeEvenAndWithinItsLimits() {
        Random random(RandomKey(4));
        for (int trial = 0; trial < 500; ++trial) {
            const std::vector<double> durations = randomDurations(random, 1 + random.below(40));
            std::vector<Capacity> ranks(1 + trial % 5);
            for (Capacity& rank : ranks) {
                rank = {1 + 50 * random.uniform(), trial % 2 == 0 ? 1 : 1 + random.uniform()};
            }
            const auto partitioned = partition(upTo(std::ssize(durations)), durations, ranks);
            std::vector<int64_t> seen;
            std::vector<double> shares;
            for (const MicroBatches& microBatches : partitioned) {
                QCOMPARE(microBatches.size(), partitioned[0].size());
                QVERIFY(std::ranges::is_partitioned(microBatches, &std::vector<int64_t>::empty));
                const Capacity& rank = ranks[shares.size()];
                shares.push_back(0);
                for (const std::vector<int64_t>& microBatch : microBatches) {
                    QVERIFY(microBatch.size() <= 1 ||
                            secondsOf(microBatch, durations) <= rank.microBatchSeconds);
                    shares.back() += secondsOf(microBatch, durations) / rank.share;
                    seen.insert(seen.end(), microBatch.begin(), microBatch.end());
                }
            }
            QVERIFY(std::ranges::max(shares) - std::ranges::min(shares) <= std::ranges::max(durations));
            std::ranges::sort(seen);
            QCOMPARE(seen, upTo(std::ssize(durations)));
        }
    }

    void theLastMicroBatchIsTheLongestOnEveryRank() {
        // Only its backward pass hides the gradients' traffic.
        Random random(RandomKey(6));
        int unequal = 0;
        for (int trial = 0; trial < 200; ++trial) {
            const std::vector<double> durations = randomDurations(random, 10 + random.below(60));
            const std::vector<Capacity> ranks(1 + trial % 4, {20 + 40 * random.uniform()});
            for (const MicroBatches& microBatches :
                 partition(upTo(std::ssize(durations)), durations, ranks)) {
                for (const std::vector<int64_t>& microBatch : microBatches) {
                    QVERIFY(secondsOf(microBatch, durations) <= secondsOf(microBatches.back(), durations));
                }
                unequal +=
                    secondsOf(microBatches.front(), durations) < secondsOf(microBatches.back(), durations)
                        ? 1
                        : 0;
            }
        }
        QVERIFY(unequal > 200);
    }

    void noRankIdlesWhileAnotherRunsAFurtherMicroBatch() {
        const std::vector<double> durations = {13, 12, 12,
                                               11};  // 24 s a rank, which only one can take at once.
        const auto partitioned = partition(upTo(4), durations, std::vector<Capacity>{{23.5}, {24.5}});
        QVERIFY(partitioned[0] == MicroBatches({{3}, {0}}) && partitioned[1] == MicroBatches({{1}, {2}}));
    }

    void spansCoverWhatArithmeticExpects() {
        // 50 spans of 10 among 991 starts leave a frame free with chance (1 - 10/991)^50, about 0.60.
        double masked = 0;
        for (int trial = 0; trial < 200; ++trial) {
            masked +=
                static_cast<double>(std::ranges::count(drawSpans(1000, {0.5, 10, 2}, RandomKey(trial)), 1));
            const auto fewest = std::ranges::count(drawSpans(30, {0.01, 10, 2}, RandomKey(trial)), 1);
            QVERIFY(fewest > 10 && fewest <= 20);
        }
        QVERIFY(std::abs(masked / 200'000 - 0.40) < 0.01);
        QCOMPARE(drawSpans(9, {0.5, 10, 2}, RandomKey()), Mask(9));
    }

    void layerDropHasItsRate() {
        const ModelConfig config({{"num_hidden_layers", 1000}, {"layerdrop", 0.2}}, "config");
        QVERIFY(std::abs(std::ranges::count(drawSkippedLayers(config, RandomKey(1)), 1) - 200) < 50);
        QVERIFY(drawSkippedLayers(config, RandomKey(1)) != drawSkippedLayers(config, RandomKey(2)));
    }

    void framesFollowTheConvolutions() {
        const ModelConfig config(Json::object(), "config");
        for (const auto& [samples, frames] :
             std::map<int64_t, int64_t>{{399, 0}, {400, 1}, {1600, 4}, {16'000, 49}}) {
            QCOMPARE(config.framesOf(samples), frames);
        }
    }

    void sharesOfTheRunBecomeSteps() {
        Options options;
        options.set("num_train_epochs", 2.5);
        options.set("warmup_ratio", 0.1);
        options.set("save_steps", 0.5);
        const StepSchedule schedule(RunSettings(options), 9);
        QCOMPARE(schedule.totalSteps(), 23);
        QCOMPARE(schedule.warmupSteps(), 3);
        for (int64_t step = 1; step <= 23; ++step) {
            QCOMPARE(schedule.evaluatesAt(step), step == 9 || step == 18 || step == 23);
            QCOMPARE(schedule.savesAt(step), step == 12 || step == 23);
        }
    }
};

WAVTUNE_TEST_SUITE(BatchingTest)

}  // namespace wavtune::test

#include "batching_test.moc"
