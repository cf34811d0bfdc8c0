#include "core/eval/review/alignment.h"

#include <array>

#include "core/base/random.h"
#include "core/eval/review/spectrogram.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class AlignmentTest : public QObject {
    Q_OBJECT

    static std::string spelled(const std::vector<Letter>& letters, bool marks) {
        std::string word;
        for (const Letter& letter : letters) {
            word += marks && letter.differs ? '[' + letter.text + ']' : letter.text;
        }
        return word;
    }

private slots:
    void lettersThatDifferAreMarked_data() {
        QTest::addColumn<QString>("reference");
        QTest::addColumn<QString>("prediction");
        QTest::addColumn<QString>("columns");
        const auto row = [](const char* name, const char* said, const char* heard, const char* columns) {
            QTest::newRow(name) << said << heard << columns;
        };
        row("each kind", "I sat on a red mat", "I sad on red mat uh",
            "I sa[t]/sa[d] on [a]/ red mat /[u][h]");
        row("the like word is first", "cat sings", "cap", "ca[t]/ca[p] [s][i][n][g][s]/");
        row("the like word is last", "sings cat", "cap", "[s][i][n][g][s]/ ca[t]/ca[p]");
        row("a split word", "nowhere", "no where", "/[n][o] [n][o]where/where");
        row("a tone mark", "ɛ\u0301ba", "ɛba", "[ɛ\u0301]ba/[ɛ]ba");
        row("a vowel sign", "किताब", "कीताब", "[कि]ताब/[की]ताब");
        row("Arabic", "كِتاب", "كَتاب", "[كِ]تاب/[كَ]تاب");
        row("no spaces", "今天很好", "今天好", "今天[很]好/今天好");
        row("nothing", " ", "", "");
    }

    void lettersThatDifferAreMarked() {
        QFETCH(QString, reference);
        QFETCH(QString, prediction);
        QFETCH(QString, columns);
        QStringList shown;
        for (const AlignedWord& column : alignWords(reference.toStdString(), prediction.toStdString())) {
            const std::string heard =
                column.edit == Edit::Match ? "" : '/' + spelled(column.prediction, true);
            shown << QString::fromStdString(spelled(column.reference, true) + heard);
        }
        QCOMPARE(shown.join(' '), columns);
    }

    // The counts are checked against jiwer in the suite error_rate.
    void anyAlignmentKeepsBothTextsAndHasTheCountedErrors() {
        Random random(RandomKey(4));
        const auto sentence = [&random] {
            const std::array<const char*, 6> symbols = {"a", "b", "\u0301", "😀", " ", " "};
            std::string text;
            for (int64_t left = random.below(24); left > 0; --left) {
                text += symbols.at(random.below(symbols.size()));
            }
            return text;
        };
        for (int round = 0; round < 500; ++round) {
            const std::string reference = sentence();
            const std::string prediction = sentence();
            std::vector<std::string> said;
            std::vector<std::string> heard;
            std::array<int64_t, 4> counts{};
            for (const AlignedWord& column : alignWords(reference, prediction)) {
                QCOMPARE(column.predictedBefore, heard.size());
                said.push_back(spelled(column.reference, false));
                heard.push_back(spelled(column.prediction, false));
                QCOMPARE(said.back() == heard.back(), column.edit == Edit::Match);
                std::erase(said, "");
                std::erase(heard, "");
                ++counts.at(static_cast<size_t>(column.edit));
            }
            const EditCounts expected = countWordEdits(reference, prediction);
            QCOMPARE(counts, (std::array{counts[0], expected.substitutions, expected.deletions,
                                         expected.insertions}));
            QCOMPARE(said, splitIntoWords(reference));
            QCOMPARE(heard, splitIntoWords(prediction));
        }
    }

    void hugeTextsAreRefused() {
        VERIFY_CONTAINS(inputErrorOf([] { alignWords(std::string(20000, 'a'), std::string(20000, 'b')); }),
                        "too long to align");
    }

    void aWordIsHeardWithAMarginAndADeletionAsItsGap() {
        const std::vector<Word> words = {{"a", 0.5, 0.75}, {"b", 0.8, 1}, {"d", 2, 2.5}};
        const std::vector<AlignedWord> columns = alignWords("a b c d", "a b d");
        const auto heard = [&](size_t column) {
            const TimeSpan span = spanOfColumn(words, columns.at(column), 2.55).value();
            return fmt::format("{:.2f} {:.2f}", span.start, span.end);
        };
        QCOMPARE(heard(0), "0.38 0.80");
        QCOMPARE(heard(2), "0.88 2.12");
        QCOMPARE(heard(3), "1.88 2.55");
        QVERIFY(!spanOfColumn({}, columns[0], 2.55));
    }

    void aToneShowsInItsBandAndItsTime() {
        std::vector<float> samples = tone(1000, 0.5);
        const std::vector<float> higher = tone(3000, 0.5);
        samples.insert(samples.end(), higher.begin(), higher.end());
        const std::vector<uint8_t> levels = spectrogramOf(samples, 0.25, 0.5, 3, std::ranges::max(samples));
        const auto column = [&](size_t at) { return std::span(levels).subspan(at * 128, 128); };
        QCOMPARE(std::ranges::max_element(column(0)) - column(0).begin(), 16);
        QCOMPARE(std::ranges::max_element(column(1)) - column(1).begin(), 48);
        // Pre-emphasis passes |1 - 0.97 exp(-iπ/8)| = 0.385 of 1 kHz, which is -8.3 dB of the 64.
        QVERIFY(std::abs(column(0)[16] - 222) <= 1);
        QCOMPARE(column(0)[48], 0);
        QCOMPARE(std::ranges::max(column(2)), 0);
    }
};

WAVTUNE_TEST_SUITE(AlignmentTest)

}  // namespace wavtune::test

#include "alignment_test.moc"
