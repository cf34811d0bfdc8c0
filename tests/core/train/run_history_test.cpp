#include "core/train/run/run_history.h"

#include <cmath>
#include <map>

#include "core/base/random.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class RunHistoryTest : public QObject {
    Q_OBJECT

    static RunHistory folded(const std::vector<Event>& events) {
        RunHistory history;
        for (const Event& event : events) {
            history.apply({1, event});
        }
        return history;
    }

private slots:
    void aResumeVoidsWhatCameAfterItsStep() {
        const RunHistory history = folded({
            StartEvent{0, 9, "m", {"a", "b"}},
            StepEvent{.step = 1, .loss = 5},
            MemoryEvent{.step = 1},
            EvalEvent{.step = 1, .wer = 0.5},
            StepEvent{.step = 2, .loss = 4},
            MemoryEvent{.step = 2},
            EvalEvent{.step = 2, .wer = 0.1},
            ErrorEvent{{"rank 1 died"}},
            EndEvent{"failed", 1},
            StartEvent{1, 9, "m", {"a"}},
        });
        QCOMPARE(history.currentStep(), 1);
        QCOMPARE(history.steps().size(), 1U);
        QCOMPARE(history.memory().size(), 1U);
        QCOMPARE(history.memory()[0].size(), 1U);
        QCOMPARE(history.bestEvaluation()->wer, 0.5);
        QVERIFY(!history.end());
        QVERIFY(history.failure().empty());
        QCOMPARE(history.notices().size(), 1U);
    }

    void theLaterEventForAStepStandsInAnyOrder() {
        Random random(RandomKey(3));
        RunHistory history;
        std::map<int64_t, double> expected;
        for (int i = 0; i < 2000; ++i) {
            const int64_t step = random.below(60);
            if (random.below(40) == 0) {
                history.apply({0, StartEvent{step, 60}});
                expected.erase(expected.upper_bound(step), expected.end());
            } else {
                expected[step] = random.uniform();
                history.apply({0, StepEvent{.step = step, .loss = expected[step]}});
            }
            QVERIFY(
                std::ranges::equal(history.steps(), expected, [](const StepEvent& got, const auto& wanted) {
                    return got.step == wanted.first && got.loss == wanted.second;
                }));
        }
    }

    void timeLeftFollowsThePaceSinceTheNewestStart() {
        RunHistory history =
            folded({StartEvent{0, 10}, StepEvent{.step = 1, .stepSeconds = 100}, StartEvent{1, 10}});
        QVERIFY(!history.secondsLeft());
        history.apply({0, StepEvent{.step = 2, .stepSeconds = 1}});
        history.apply({0, StepEvent{.step = 3, .stepSeconds = NAN}});
        history.apply({0, StepEvent{.step = 4, .stepSeconds = 3}});
        QCOMPARE(history.secondsLeft().value_or(0), 6 * 2.0);
    }

    void timeLeftCountsOnTheFeatureCache() {
        // Ten updates an epoch, of 2 s in the first and of 0.5 s after it.
        RunHistory history = folded({StartEvent{.totalSteps = 100, .cachedShare = 0.75},
                                     StepEvent{.step = 5, .epoch = 0.5, .stepSeconds = 2}});
        QCOMPARE(history.secondsLeft().value_or(0), 5 * 2 + 90 * 0.5);
        history.apply({0, StepEvent{.step = 20, .epoch = 2, .stepSeconds = 0.5}});
        QCOMPARE(history.secondsLeft().value_or(0), 80 * 0.5);
    }

    void timeLeftCountsTheEvaluationsToCome() {
        const RunHistory history = folded({StartEvent{0, 100}, StepEvent{.step = 20, .stepSeconds = 1},
                                           EvalEvent{.step = 20, .runtime = 5}});
        QCOMPARE(history.secondsLeft().value_or(0), 80 + 4 * 5.0);
    }

    void usageSkipsThePauseBeforeAResumeAndStaysWithItsDevice() {
        RunHistory history;
        history.apply({100, StartEvent{0, 9, "m", {"GPU 0", "GPU 1"}}});
        history.apply({103, UsageEvent{.rank = 0}});
        history.apply({103, UsageEvent{.rank = 1}});
        history.apply({9000, StartEvent{0, 9, "m", {"GPU 0", "GPU 2"}}});
        history.apply({9001, UsageEvent{.rank = 0}});
        history.apply({9001, UsageEvent{.rank = 2}});
        QCOMPARE(history.usage()[0].samples().size(), 2U);
        QCOMPARE(history.usage()[0].samples().back().seconds, 4);
        QVERIFY(history.usage()[1].samples().empty());
    }

    void memoryOfAnUnknownRankIsIgnored() {
        const RunHistory history =
            folded({StartEvent{0, 1, "m", {"a"}}, MemoryEvent{1, -1}, MemoryEvent{1, 1}});
        QCOMPARE(history.memory().size(), 1U);
        QVERIFY(history.memory()[0].empty());
    }

    void smoothingIsUnbiasedAndStepsOverNonFiniteValues() {
        const std::vector<double> smooth = smoothCurve(std::vector<double>{4, NAN, 1}, 0.5);
        QCOMPARE(smooth[0], 4.0);
        QVERIFY(std::isnan(smooth[1]));
        QCOMPARE(smooth[2], (0.5 * 4 + 1) / 1.5);
    }
};

WAVTUNE_TEST_SUITE(RunHistoryTest)

}  // namespace wavtune::test

#include "run_history_test.moc"
