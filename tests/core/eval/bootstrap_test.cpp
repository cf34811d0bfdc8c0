#include "core/eval/analysis/bootstrap.h"

#include "core/base/random.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class BootstrapTest : public QObject {
    Q_OBJECT

    /// Clips of 1 to 20 words, each wrong by this chance.
    static std::vector<EditCounts> drawClips(Random& random, int count, double chance) {
        std::vector<EditCounts> clips(count);
        for (int index = 0; index < count; ++index) {
            clips[index].referenceLength = 1 + index % 20;
            for (int64_t word = 0; word < clips[index].referenceLength; ++word) {
                clips[index].substitutions += random.uniform() < chance ? 1 : 0;
            }
        }
        return clips;
    }

private slots:
    void theIntervalIsAsWideAsTheDeltaMethodSays() {
        Random random(RandomKey(1));
        const std::vector<EditCounts> clips = drawClips(random, 1000, 0.2);
        const Estimate rate = estimateRate(clips);
        double errors = 0;
        double squares = 0;
        for (const EditCounts& clip : clips) {
            errors += static_cast<double>(clip.errors());
            squares += std::pow(
                static_cast<double>(clip.errors()) - rate.value * static_cast<double>(clip.referenceLength),
                2);
        }
        QCOMPARE(rate.value, errors / 10500);
        const double reach = 1.96 * std::sqrt(squares) / 10500;
        QVERIFY(std::abs((rate.high - rate.value) / reach - 1) < 0.12);
        QVERIFY(std::abs((rate.value - rate.low) / reach - 1) < 0.12);
    }

    void equalModelsAreSeldomToldApartAndIntervalsHoldTheTruth() {
        Random random(RandomKey(2));
        int falseAlarms = 0;
        int misses = 0;
        for (int round = 0; round < 100; ++round) {
            const RateChange rates = estimateChange(drawClips(random, 60, 0.3), drawClips(random, 60, 0.3));
            falseAlarms += rates.isSignificant() ? 1 : 0;
            misses += rates.after.low > 0.3 || rates.after.high < 0.3 ? 1 : 0;
            QCOMPARE(rates.isSignificant(), rates.change.low > 0 || rates.change.high < 0);
        }
        // Five of each are expected.
        QVERIFY2(falseAlarms >= 1 && falseAlarms <= 12, std::to_string(falseAlarms).c_str());
        QVERIFY2(misses >= 1 && misses <= 12, std::to_string(misses).c_str());
    }

    void pairingFindsASmallSteadyGain() {
        std::vector<EditCounts> before;
        std::vector<EditCounts> after;
        for (int clip = 0; clip < 100; ++clip) {
            before.push_back({1 + clip % 19, 0, 0, 20});
            after.push_back({1 + clip % 19 - (clip < 10 ? 1 : 0), 0, 0, 20});
        }
        const RateChange rates = estimateChange(before, after);
        QCOMPARE(rates.change.value, -10.0 / 2000);
        QVERIFY(rates.after.high > rates.before.value && rates.isSignificant());

        // With two such clips, a resample has neither in 0.98^100 = 13.3 % of cases.
        std::copy(before.begin() + 2, before.end(), after.begin() + 2);
        QVERIFY(std::abs(estimateChange(before, after).pValue - 2 * 0.133) < 0.06);
        QCOMPARE(estimateChange(before, before).pValue, 1.0);
    }

    void oneClipHasNoInterval() {
        const std::vector<EditCounts> one = {{1, 0, 0, 4}};
        const std::vector<EditCounts> right = {{0, 0, 0, 4}};
        QVERIFY(estimateRate(one).value == 0.25 && !estimateRate(one).hasInterval());
        QVERIFY(!estimateChange(one, right).isSignificant());
        QVERIFY(std::isnan(estimateRate({}).value));
    }
};

WAVTUNE_TEST_SUITE(BootstrapTest)

}  // namespace wavtune::test

#include "bootstrap_test.moc"
