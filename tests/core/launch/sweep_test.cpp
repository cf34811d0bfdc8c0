#include "core/launch/queue/sweep.h"

#include "core/launch/queue/queue_runner.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class SweepTest : public QObject {
    Q_OBJECT

    /// An evaluation after each tenth of the run.
    static RunSummary trialWith(const std::vector<double>& cers) {
        RunSummary run{.start = {.totalSteps = 1000}};
        for (const double cer : cers) {
            run.evaluations.push_back({{.step = 100 * (std::ssize(run.evaluations) + 1), .cer = cer}});
        }
        return run;
    }

private slots:
    void theValuesAreCombinedInOrder() {
        QCOMPARE(
            toLine(combinationsOf({"seed=1, 2", "learning-rate=1e-4,3e-4"})),
            R"([{"learning_rate":"1e-4","seed":"1"},{"learning_rate":"3e-4","seed":"1"},{"learning_rate":"1e-4","seed":"2"},{"learning_rate":"3e-4","seed":"2"}])");
        for (const char* entry : {"seed=1,", "seed=1,1.0", "output_dir=a,b"}) {
            QVERIFY2(!inputErrorOf([&] { combinationsOf({entry}); }).empty(), entry);
        }
        const std::string seven = "=1,2,3,4,5,6,7";
        VERIFY_CONTAINS(inputErrorOf([&] {
                            combinationsOf({"seed" + seven, "max_steps" + seven, "lora_rank" + seven});
                        }),
                        "more than 256");
    }

    void onlyATrialWithoutARealChanceIsBehind() {
        const RunSummary leader = trialWith({0.6, 0.3, 0.2, 0.18, 0.16, 0.15, 0.14, 0.13, 0.12, 0.12});
        const auto isBehind = [&leader](const std::vector<double>& cers) {
            return clearLeadOf(leader, trialWith(cers)) != nullptr;
        };
        QVERIFY(isBehind({0.6, 0.5, 0.48}));
        QVERIFY(!isBehind({0.6, 0.59}));                  // too early
        QVERIFY(!isBehind({0.4, 0.3, 0.28, 0.26}));       // near enough
        QVERIFY(!isBehind({0.85, 0.7, 0.45}));            // catching up
        QVERIFY(!isBehind({1, 1, 1, 1, 1}));              // in the blank phase
        QVERIFY(!isBehind({1, 1, 1, 1, 0.8, 0.79}));      // just out of it
        QVERIFY(isBehind({1, 1, 1, 1, 1, 1}));            // stuck in it
        QVERIFY(!isBehind(std::vector<double>(9, 0.5)));  // nearly done
        QVERIFY(!clearLeadOf(trialWith({1, 1, 1, 1, 1, 1}), trialWith({1, 1, 1, 1, 1, 1})));
    }

    void eachTrialGetsDevicesOfItsOwn() {
        using Grants = std::vector<std::vector<std::string>>;
        const WantedDevices one{{"a", "b", "c", "d"}, true, 1};
        const WantedDevices two{{"a", "b", "c", "d"}, true, 2};
        QCOMPARE(grantDevices({one, two, one}, {"b"}), (Grants{{"a"}, {"c", "d"}, {}}));
        QCOMPARE(grantDevices({one, one, two, one}, {"b"}), (Grants{{"a"}, {"c"}, {}, {}}));
        const WantedDevices slot{{"cpu", "cpu", "cpu"}, false, 1};
        QCOMPARE(grantDevices({slot, slot, slot}, {"cpu"}), (Grants{{"cpu"}, {"cpu"}, {}}));
    }
};

WAVTUNE_TEST_SUITE(SweepTest)

}  // namespace wavtune::test

#include "sweep_test.moc"
