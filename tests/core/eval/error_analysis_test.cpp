#include "core/eval/analysis/error_analysis.h"

#include "core/base/random.h"
#include "core/eval/analysis/evaluation.h"
#include "core/eval/analysis/evaluation_change.h"
#include "core/eval/review/alignment.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class ErrorAnalysisTest : public QObject {
    Q_OBJECT

    /// Clips without a file become the successive seconds of one.
    static ClipSet setOf(std::vector<Prediction> predictions) {
        for (double second = 0; Prediction & prediction : predictions) {
            if (prediction.audio.empty()) {
                prediction.audio = "/a.wav";
                prediction.offset = second++;
            }
        }
        const Scratch scratch;
        writePredictions(scratch / "p.jsonl", predictions);
        return loadClipSet(scratch / "p.jsonl");
    }

    /// Few symbols, so that many alignments tie.
    static std::string tangledSentence(Random& random) {
        const std::array<const char*, 6> symbols = {"a", "b", "ɛ", "😀", " ", " "};
        std::string text;
        for (int64_t left = random.below(random.below(5) == 0 ? 200 : 20); left > 0; --left) {
            text += symbols.at(random.below(symbols.size()));
        }
        return text;
    }

    static std::string joined(const std::vector<Letter>& letters) {
        std::string word;
        for (const Letter& letter : letters) {
            word += letter.text;
        }
        return word;
    }

    static std::string slicesOf(const ErrorAnalysis& analysis, const std::string& name) {
        std::string text;
        for (const Breakdown& breakdown : analysis.breakdowns) {
            for (const Slice& slice : breakdown.name == name ? breakdown.slices : std::vector<Slice>()) {
                text +=
                    fmt::format("{}: {}/{}; ", slice.name, slice.words.errors(), slice.words.referenceLength);
            }
        }
        return text;
    }

private slots:
    void alignmentsAndConfusionsEqualJiwers() {
        Random random(RandomKey(3));
        Json pairs = Json::array();
        std::vector<Prediction> predictions;
        for (int clip = 0; clip < 600; ++clip) {
            predictions.push_back(
                {.text = tangledSentence(random), .predictedText = tangledSentence(random)});
            pairs.push_back(Json::array({predictions.back().text, predictions.back().predictedText}));
        }
        const ClipSet set = setOf(predictions);
        const Json expected = askOracle("alignments.py", pairs);
        for (const int unit : {0, 1}) {
            std::map<Json, size_t> mistakes;
            for (int clip = 0; clip < std::ssize(pairs); ++clip) {
                Json columns = Json::array();
                for (const AlignedStep& step : (unit == 0 ? wordStepsOf : characterStepsOf)(set, clip)) {
                    columns.push_back(Json::array({step.said, step.heard}));
                }
                QCOMPARE(toLine(columns), toLine(expected[clip][unit]));
                for (const Json& column : expected[clip][unit]) {
                    if (column[0] != column[1]) {
                        ++mistakes[column];
                    }
                }
            }
            const auto confusions = (unit == 0 ? findWordConfusions : findLetterConfusions)(set);
            QCOMPARE(confusions.size(), mistakes.size());
            for (size_t most = SIZE_MAX; const Confusion& confusion : confusions) {
                QCOMPARE(confusion.spots.size(), mistakes.at(Json::array({confusion.said, confusion.heard})));
                QVERIFY(confusion.spots.size() <= std::exchange(most, confusion.spots.size()));
            }
        }
        for (size_t clip = 0; clip < predictions.size(); ++clip) {
            Json shown = Json::array();
            for (const AlignedWord& column :
                 alignWords(predictions[clip].text, predictions[clip].predictedText, Pairing::AsCounted)) {
                shown.push_back(Json::array({joined(column.reference), joined(column.prediction)}));
            }
            QCOMPARE(toLine(shown), toLine(expected[clip][0]));
        }
    }

    void aRivalSharesTheReferencesColumnsAndKeepsAllThreeTexts() {
        Random random(RandomKey(5));
        for (int round = 0; round < 200; ++round) {
            const std::array texts = {tangledSentence(random), tangledSentence(random),
                                      tangledSentence(random)};
            std::array<std::vector<std::string>, 3> rows;
            std::array<int64_t, 2> errors{};
            for (const AlignedWord& column :
                 addRival(alignWords(texts[0], texts[1]), alignWords(texts[0], texts[2]))) {
                QCOMPARE(std::pair(column.referenceBefore, column.predictedBefore),
                         std::pair(rows[0].size(), rows[1].size()));
                const std::array words = {joined(column.reference), joined(column.prediction),
                                          joined(column.rival)};
                for (size_t row = 0; row < rows.size(); ++row) {
                    rows[row].insert(rows[row].end(), words[row].empty() ? 0 : 1, words[row]);
                }
                errors[0] += words[0] != words[1] ? 1 : 0;
                errors[1] += words[0] != words[2] ? 1 : 0;
            }
            QCOMPARE(rows, (std::array{splitIntoWords(texts[0]), splitIntoWords(texts[1]),
                                       splitIntoWords(texts[2])}));
            QCOMPARE(errors, (std::array{countWordEdits(texts[0], texts[1]).errors(),
                                         countWordEdits(texts[0], texts[2]).errors()}));
        }
    }

    void aConfusionKnowsItsWords() {
        const ClipSet set = setOf({{.text = "a cat sat", .predictedText = "a cat sad"},
                                   {.text = "sat on", .predictedText = "sad on it"},
                                   {.text = "sat", .predictedText = "sat"}});
        const Confusion word = findWordConfusions(set).at(0);
        QVERIFY(word.said == "sat" && word.heard == "sad" && word.chances == 3);
        QCOMPARE(word.spots, (std::vector<Spot>{{0, 2}, {1, 0}}));
        QCOMPARE(findWordConfusions(set).at(1).spots, (std::vector<Spot>{{1, -1, 2}}));
        const Confusion letter = findLetterConfusions(set).at(0);
        QVERIFY(letter.said == "t" && letter.heard == "d" && letter.chances == 4);
        QCOMPARE(letter.spots, word.spots);
    }

    void clipsAreCutBySpeakerDurationAndColumn() {
        std::vector<Prediction> predictions;
        for (int clip = 0; clip < 20; ++clip) {
            const bool isNoisy = clip < 4;
            predictions.push_back(
                {.duration = clip < 10 ? 1.0 : 2.5,
                 .speaker = clip % 2 == 0 ? "even" : "odd",
                 .text = "one two",
                 .predictedText = isNoisy || clip == 5 ? "one" : "one two",
                 .columns = {
                     {"snr", std::to_string(clip)}, {"take_id", std::to_string(clip)}, {"locale", "en"}}});
            if (isNoisy) {
                predictions.back().columns.push_back({"room", "hall"});
            }
        }
        const ErrorAnalysis analysis = analyseErrors(setOf(predictions), "/absent");
        QCOMPARE(slicesOf(analysis, "speaker"), "odd: 3/20; even: 2/20; ");
        QCOMPARE(slicesOf(analysis, "duration"), "1 s: 5/20; 2.5 s: 0/20; ");
        QCOMPARE(slicesOf(analysis, "room"), "hall: 4/8; : 1/32; ");
        QCOMPARE(slicesOf(analysis, "snr"),
                 "0 to 3: 4/8; 4 to 7: 1/8; 8 to 11: 0/8; 12 to 15: 0/8; 16 to 19: 0/8; ");
        QCOMPARE(slicesOf(analysis, "locale") + slicesOf(analysis, "words"), "");
        QCOMPARE(std::ranges::find(analysis.breakdowns, true, &Breakdown::isScattered)->name, "take_id");
        QVERIFY(analysis.all.wer.low < 0.125 && analysis.all.wer.high > 0.125);
    }

    void wordsAreSeenOrUnseenByTheRunThatTrainedTheModel() {
        const Scratch scratch;
        scratch.write("side/run.json",
                      toLine({{"do_train", false}, {"model_name_or_path", scratch / "best"}}));
        recordTrainingWords(scratch.path(), {{.text = "the cat"}, {.text = "été"}});
        const ClipSet set = setOf({{.text = "THE DOG ÉTÉ", .predictedText = "THE DOCK ÉTÉ UH"},
                                   {.text = "CAT EMU", .predictedText = "EMU"}});
        const ErrorAnalysis analysis = analyseErrors(set, scratch / "side");
        QCOMPARE(slicesOf(analysis, "words"), "seen in training: 2/3; not seen in training: 1/2; ");
        QCOMPARE(analysis.breakdowns.back().slices[1].cer.value, 2.0 / 7);
        QCOMPARE(analysis.breakdowns.back().slices[1].spots, (std::vector<Spot>{{0, 1}}));

        scratch.write("training_words.json", R"({"format_version": 99})");
        VERIFY_CONTAINS(inputErrorOf([&] { analyseErrors(set, scratch.path()); }), "install a newer one");
    }

    void aClassifierHasAccuracyRecallAndMacroF1() {
        const ErrorAnalysis analysis = analyseErrors(setOf({{.label = "a b", .predictedLabel = "a b"},
                                                            {.label = "a b", .predictedLabel = "a c"},
                                                            {.label = "a c", .predictedLabel = "a c"},
                                                            {.label = "a c", .predictedLabel = "a c"},
                                                            {.label = "a c", .predictedLabel = "d"}}),
                                                     "/absent");
        QCOMPARE(toJson(analysis)["accuracy"]["value"].get<double>(), 0.6);
        QCOMPARE(analysis.macroF1->value, (2.0 / 3 + 4.0 / 6 + 0) / 3);
        QCOMPARE(slicesOf(analysis, "label"), "a b: 1/2; a c: 1/3; ");
        QCOMPARE(analysis.confusions.size(), 2U);
    }

    void sharedClipsAreComparedAgainstTheLaterReferences() {
        const auto part = [](double offset, const char* text, const char* predicted) {
            return Prediction{.audio = "/a.wav", .offset = offset, .text = text, .predictedText = predicted};
        };
        const ClipSet before = setOf({part(9, "GONE", "GONE"), part(2, "A TYPO", "A DOG"),
                                      part(1, "ON IT", "ON IT"), part(0, "THE CAT", "A CAP")});
        const ClipSet after = setOf({part(0, "the cat", "the cat"), part(1, "on it", "on at"),
                                     part(2, "a dog", "a dog"), part(3, "new", "new")});
        const EvaluationChange change = compareEvaluations(before, after);
        QVERIFY(change.onlyBefore == 1 && change.onlyAfter == 1 && change.changedReferences == 1);
        QVERIFY(change.better.at(0).before == "a cap" && change.better[0].wordErrors == -2);
        QVERIFY(change.worse.at(0).clip == 1 && change.same.at(0).clip == 2);
        QCOMPARE(change.wer.before.value, 2.0 / 6);
        QCOMPARE(change.wer.change.value, -1.0 / 6);
        VERIFY_CONTAINS(inputErrorOf([&] { compareEvaluations(before, setOf({part(7, "x", "x")})); }),
                        "share no clip");
        QCOMPARE(toLine(compareSettings({{"seed", 1}, {"output_dir", "/a"}}, {{"output_dir", "/b"}})),
                 R"([{"after":42,"before":1,"name":"seed"}])");
    }
};

WAVTUNE_TEST_SUITE(ErrorAnalysisTest)

}  // namespace wavtune::test

#include "error_analysis_test.moc"
