#include "core/train/run/health.h"

#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class HealthTest : public QObject {
    Q_OBJECT

    static std::string paceWarnings(int ranks, double compute, double communication, double data) {
        RecordingReporter reporter;
        HealthWatch watch(reporter);
        const MemoryEvent rank{
            .computeSeconds = compute, .communicationSeconds = communication, .dataSeconds = data};
        for (int update = 0; update < 200; ++update) {
            watch.observe(std::vector(ranks, rank));
        }
        return reporter.warnings;
    }

    /// An evaluation every 100 steps, while the training loss falls.
    static std::string scoreWarnings(const std::vector<double>& losses, const std::vector<double>& wers) {
        RecordingReporter reporter;
        HealthWatch watch(reporter);
        for (size_t i = 0; i < losses.size(); ++i) {
            const auto step = static_cast<int64_t>(100 * (i + 1));
            watch.observe(
                StepEvent{.step = step, .loss = 100 / static_cast<double>(step), .audioSeconds = 1});
            watch.observe(EvalEvent{.step = step, .loss = losses[i], .wer = wers[i]});
        }
        return reporter.warnings;
    }

private slots:
    void slowLinksAreNamedOnce() {
        // Two ranks take 1 + 3 s for what one would do in 2 s.
        const std::string two = paceWarnings(2, 1, 3, 0);
        VERIFY_CONTAINS(two, "One device would be faster than these 2: 75 %");
        QCOMPARE(std::ranges::count(two, '\n'), 1);
        // Eight take 4 s for what one would do in 8 s.
        VERIFY_CONTAINS(paceWarnings(8, 1, 3, 0), "only 2.0 times as fast as one");
    }

    void slowDataIsNotBlamedOnTheLinks() {
        const std::string warnings = paceWarnings(2, 1, 6, 3);
        VERIFY_CONTAINS(warnings, "30 % of the time goes to waiting for clips");
        QCOMPARE(std::ranges::count(warnings, '\n'), 1);
    }

    void aHealthyOrBriefRunGetsNoWarning() {
        QCOMPARE(paceWarnings(4, 1, 0.2, 0.05), "");
        QCOMPARE(paceWarnings(2, 0.001, 0.05, 0), "");
    }

    void overfittingNeedsALastingRiseAndAStalledWer() {
        const std::vector<double> rising = {0.9, 0.5, 0.6, 0.7, 0.8, 0.9};
        const std::vector<double> stalled = {0.5, 0.3, 0.3, 0.31, 0.32, 0.33};
        const std::string warnings = scoreWarnings(rising, stalled);
        VERIFY_CONTAINS(warnings, "overfitting: since step 200");
        VERIFY_CONTAINS(warnings, "from 0.5 to 0.8");
        QCOMPARE(std::ranges::count(warnings, '\n'), 1);
        QCOMPARE(scoreWarnings(rising, {0.5, 0.3, 0.29, 0.28, 0.27, 0.26}), "");
        QCOMPARE(scoreWarnings({0.9, 0.5, 0.6, 0.7, 0.5, 0.7}, stalled), "");
    }
};

WAVTUNE_TEST_SUITE(HealthTest)

}  // namespace wavtune::test

#include "health_test.moc"
