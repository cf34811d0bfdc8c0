#include "core/eval/logits/forced_alignment.h"

#include "core/eval/logits/label_doubt.h"
#include "tests/core/eval/made_up_frames.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class ForcedAlignmentTest : public QObject {
    Q_OBJECT

    Vocabulary letters_ = lettersVocabulary();

    /// "word first-last" in frames, for each.
    template <class Words>
    static std::string spansOf(const Words& words) {
        std::string spans;
        for (const Word& word : words) {
            spans += fmt::format("{} {}-{};", word.text, frameAt(word.start), frameAt(word.end));
        }
        return spans;
    }

    LabelDoubt doubt(std::string_view said, std::string_view written) const {
        return doubtLabel(framesSaying(spokenSlowly(said) + "|_"), written, letters_);
    }

private slots:
    void pathsEqualPyTorchs() {
        const Vocabulary small = lettersVocabulary("abc");
        Random random(RandomKey(1));
        std::vector<std::pair<LogProbs, std::string>> cases;
        Json request = Json::array();
        for (int index = 0; index < 150; ++index) {
            // The last is longer than the two blocks of frames that are held at a time.
            const bool isLong = index == 149;
            const auto& [logProbs, text] = cases.emplace_back(
                randomFrames(random, isLong ? 2300 : 1 + random.below(40), small.size(), 8),
                randomText(random, isLong ? 60 : random.below(6), "abc"));
            Json rows = Json::array();
            for (int64_t frame = 0; frame < logProbs.frames(); ++frame) {
                rows.push_back(std::vector(logProbs.frame(frame).begin(), logProbs.frame(frame).end()));
            }
            request.push_back({{"log_probs", rows}, {"labels", small.encode(text)}});
        }
        const Json expected = askOracle("forced_alignment.py", request);
        QVERIFY(std::ranges::count(expected, Json()) > 10);
        const AlignmentSettings plain{.allowsExtraDelimiters = false};
        for (size_t index = 0; index < cases.size(); ++index) {
            const auto& [logProbs, text] = cases[index];
            const LabelSequence spelling(text, small);
            const auto path = forcePath(framesOf(logProbs), spelling, plain);
            QCOMPARE(path.has_value(), !expected[index].is_null());
            if (path) {
                Json classes = Json::array();
                for (const PathFrame& frame : *path) {
                    classes.push_back(spelling.classOf(frame.state));
                }
                QCOMPARE(classes.dump(), expected[index]["classes"].dump());
                const double score = forceAlign(logProbs, text, small, plain).value().logProbability;
                QVERIFY(std::abs(score - expected[index]["score"].get<double>()) < 1e-4);
            }
        }
    }

    void wordsGetTheirFrames() {
        const LogProbs logProbs = framesSaying("__hh?_|_al_ll__||_", {{'i', 0.4}, {'y', 0.6}});
        const ForcedAlignment alignment = forceAlign(logProbs, "hi 7 all", letters_).value();
        QCOMPARE(spansOf(alignment.words), "hi 2-5;7 5-5;all 8-13;");

        QVERIFY(std::abs(alignment.words[0].confidence - 0.8) < 1e-6);

        QVERIFY(std::abs(alignment.logProbability - std::log(0.4)) < 1e-6);
        QVERIFY(!forceAlign(framesSaying("all"), "all", letters_));
        QVERIFY(forceAlign(framesSaying(""), "", letters_).value().words.empty());
    }

    void aNarrowBandFollowsALongRecordingPastSpeechThatTheTextLacks() {
        Random random(RandomKey(2));
        const std::string first = "one " + randomText(random, 199, "abcdefghijklm");
        const std::string second = "two " + randomText(random, 199, "abcdefghijklm");
        const std::string aside = spokenSlowly(randomText(random, 15, "abcdefghijklm") + " ");
        const std::string before = aside + spokenSlowly(first + " ") + aside;
        const LogProbs logProbs = framesSaying(before + spokenSlowly(second));
        int64_t largestRead = 0;
        const FrameSource source{logProbs.frames(), [&](int64_t start, int64_t count) {
                                     largestRead = std::max(largestRead, count);
                                     return logProbs.slice(start, count);
                                 }};
        const ForcedAlignment alignment =
            forceAlign(source, first + " " + second, letters_, {.band = 64, .strayCost = 3}).value();
        QCOMPARE(frameAt(alignment.words.at(0).start), std::ssize(aside));
        QCOMPARE(frameAt(alignment.words.at(200).start), std::ssize(before));
        QCOMPARE(frameAt(alignment.words.at(399).end), logProbs.frames() - 1);
        QVERIFY(largestRead < logProbs.frames() / 3);
    }

    void anyBandReachesTheEndOfATextThatFits() {
        Random random(RandomKey(3));
        for (int round = 0; round < 200; ++round) {
            const std::string text = randomText(random, 1 + random.below(8), "ab");
            const int64_t frames = framesNeeded(letters_.encode(text)) + random.below(10);
            LogProbs logProbs = randomFrames(random, frames, letters_.size(), 30);
            logProbs.values[random.below(std::ssize(logProbs.values))] = round % 2 == 0 ? NAN : -INFINITY;
            const ForcedAlignment alignment =
                forceAlign(logProbs, text, letters_, {.band = random.below(5)}).value();
            for (const Word& word : alignment.words) {
                QVERIFY(frameAt(word.end) - frameAt(word.start) >= framesNeeded(letters_.encode(word.text)));
            }
        }
    }

    void aRightTranscriptRaisesNoDoubt() {
        for (const char* written : {"the cat sat down", "thecat sat down", "the cat sat d own"}) {
            QCOMPARE(doubt("the cat sat down", written).score, 0.0);
            QVERIFY(doubt("the cat sat down", written).suspects.empty());
        }
    }

    void doubtPointsAtTheWrongWords_data() {
        QTest::addColumn<QString>("written");
        QTest::addColumn<QString>("suspect");
        QTest::newRow("replaced") << "the dog sat down"
                                  << "1+1 dog/cat";
        QTest::newRow("cut short") << "the cat"
                                   << "2+0 /sat down";
        QTest::newRow("start missing") << "cat sat down"
                                       << "0+0 /the";
        QTest::newRow("empty") << ""
                               << "0+0 /the cat sat down";
        QTest::newRow("too long to fit")
            << QString(40, 'x') << "0+1 " + QString(40, 'x') + "/the cat sat down";
    }
    void doubtPointsAtTheWrongWords() {
        QFETCH(QString, written);
        const LabelDoubt result = doubt("the cat sat down", written.toStdString());
        QCOMPARE(result.suspects.size(), 1U);
        const SuspectWords& found = result.suspects.front();
        QTEST(QString::fromStdString(
                  fmt::format("{}+{} {}/{}", found.firstWord, found.wordCount, found.written, found.heard)),
              "suspect");
        QCOMPARE(result.score, found.doubt);
    }

    void aWrongWordOutweighsManyNearMisses() {
        const LabelDoubt wrongWord = doubt("the cat sat down", "the dog sat down");
        // Three letters that each have a millionth, and all of the word's letters differ.
        QVERIFY(std::abs(wrongWord.score - 3 * std::log(1e6)) < 1e-3);
        QVERIFY(wrongWord.suspects.front().start <= 8 * kMadeUpFrameSeconds);
        QVERIFY(wrongWord.suspects.front().end >= 13 * kMadeUpFrameSeconds);
        const LabelDoubt nearMisses =
            doubt("grey and tyre or cheque so kerb", "gray and tire or checue so curb");
        QCOMPARE(nearMisses.suspects.size(), 4U);
        QVERIFY(nearMisses.score < wrongWord.score / 2);
    }
};

WAVTUNE_TEST_SUITE(ForcedAlignmentTest)

}  // namespace wavtune::test

#include "forced_alignment_test.moc"
