#include "core/speech/scoring/error_rate.h"

#include <array>

#include <sys/resource.h>

#include "core/base/random.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class ErrorRateTest : public QObject {
    Q_OBJECT

    /// Few symbols, so that many alignments tie.
    static std::string randomSentence(Random& random) {
        const std::array<const char*, 7> symbols = {"a", "b", "ɛ", "😀", " ", " ", " "};
        std::string text;
        for (int64_t left = random.below(random.below(4) == 0 ? 200 : 16); left > 0; --left) {
            text += symbols.at(random.below(symbols.size()));
        }
        return text;
    }

    static Json asJiwerReports(const EditCounts& counts) {
        return {counts.substitutions, counts.deletions, counts.insertions, counts.rate()};
    }

    static int64_t peakKibibytes() {
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        return usage.ru_maxrss;
    }

private slots:
    void countsAndRatesEqualJiwers() {
        Random random(RandomKey(1));
        Json pairs = Json::array();
        for (int i = 0; i < 1000; ++i) {
            pairs.push_back(Json::array({randomSentence(random), randomSentence(random)}));
        }
        const Json expected = askOracle("error_rates.py", pairs);
        for (size_t i = 0; i < pairs.size(); ++i) {
            const std::string reference = pairs[i][0];
            const std::string prediction = pairs[i][1];
            const Json actual = {asJiwerReports(countWordEdits(reference, prediction)),
                                 asJiwerReports(countCharacterEdits(reference, prediction))};
            QVERIFY2(actual == expected[i], Json({pairs[i], actual, expected[i]}).dump().c_str());
        }
    }

    void aCorpusIsSummedPairByPairInFlatMemory() {
        const int64_t before = peakKibibytes();
        EditCounts total = countWordEdits("", "uh oh");
        QCOMPARE(total.rate(), 2.0);
        for (int i = 1; i < 20000; ++i) {
            total += countWordEdits("the cat sat on the mat", "the cat sad on mat");
        }
        QCOMPARE(total.referenceLength, 119994);
        QCOMPARE(asJiwerReports(total).dump(), Json({19999, 19999, 2, 40000.0 / 119994}).dump());

        // A table of this pair's alignments would take 64 MiB at one byte a cell.
        QCOMPARE(countCharacterEdits(std::string(8192, 'a'), std::string(8192, 'b')).substitutions, 8192);
#ifdef __SANITIZE_ADDRESS__
        QSKIP("AddressSanitizer holds freed memory back");
#endif
        QVERIFY(peakKibibytes() - before < 16384);
    }

    void anyWhiteSpaceSeparatesWords() {
        QCOMPARE(countWordEdits("a\tb\u00A0c\n", " a b  c").errors(), 0);
    }
};

WAVTUNE_TEST_SUITE(ErrorRateTest)

}  // namespace wavtune::test

#include "error_rate_test.moc"
