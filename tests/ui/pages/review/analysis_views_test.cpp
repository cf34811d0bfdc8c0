#include <QAbstractItemModelTester>
#include <QSlider>

#include "core/eval/analysis/training_words.h"
#include "core/eval/logits/stored_logits.h"
#include "tests/support/suite.h"
#include "tests/ui/pages/review/analysed_run.h"
#include "ui/widgets/waveform_view.h"

namespace wavtune::test {

class AnalysisViewsTest : public QObject {
    Q_OBJECT

private slots:
    void aLineOfErrorsOpensItsClipsAndPlaysItsWord() {
        const SoundRecorder sound;
        AnalysedRun run;
        std::vector clips = {run.part(0, "a cat sat", "a cap sat"), run.part(0.5, "on it", "on it"),
                             run.part(1, "no big cat <b>", "no big cap b")};
        clips[0].speaker = clips[1].speaker = "ama";
        clips[2].speaker = "kofi";
        clips[1].columns = {{"room", "hall"}};
        run.record({.step = 10}, clips);
        recordTrainingWords(run.scratch.path(), {{.text = "a cat on it no big"}});
        QVERIFY(run.open());
        const QAbstractItemModelTester tester(run.window.widget<QTableView>("slices")->model());
        run.clickView(1);
        QTRY_COMPARE(run.lines("slices", 3), "kofi|1|50.0 %;ama|2|20.0 % (0.0–33.3)");
        QCOMPARE(run.lines("confusions", 4), "cat|cap|2|2;<b>|b|1|1");
        QVERIFY(run.window.text("errorScores").startsWith("WER 33.3 % (0.0–50.0)"));
        QTRY_VERIFY(run.fitsSmallScreens());

        run.clickCell("confusions", 0);
        QTRY_COMPARE(run.cells(ClipColumn::Name), (QStringList{"a.wav", "a.wav@1"}));
        QTRY_VERIFY(sound.samples() == run.soundOf(0.2, 0.4));
        run.clickCell("predictions", 1);
        QTRY_VERIFY(sound.samples() == run.soundOf(1.4, 1.6));

        run.clickCell("slices", 1);
        QTRY_COMPARE(run.cells(ClipColumn::Reference), (QStringList{"a cat sat", "on it"}));
        QTRY_VERIFY(sound.samples() == run.soundOf(0, 1));
        run.window.click("dropFocus");
        QTRY_COMPARE(run.table()->model()->rowCount(), 3);

        run.window.widget<QComboBox>("breakdown")->setCurrentText("By the column room");
        QCOMPARE(run.lines("slices", 2), "(none)|2;hall|1");
        run.window.widget<QComboBox>("breakdown")->setCurrentText("Seen and unseen words");
        QCOMPARE(run.lines("slices", 2), "Seen|7;Unseen|2");
        run.window.widget<QComboBox>("confusionUnit")->setCurrentIndex(1);
        QCOMPARE(run.lines("confusions", 3), "t|p|2;<|(none)|1;>|(none)|1");
        run.clickCell("confusions", 1);
        QTRY_COMPARE(run.cells(ClipColumn::Name), QStringList{"a.wav@1"});

        // Scoring brings its card back, on the same clips, and only this part of the file is corrected.
        QVERIFY(!run.window.shows("correction"));
        press(Qt::Key_P);
        QVERIFY(run.window.shows("correction") && run.window.shows("dropFocus"));
        run.window.click("dropFocus");
        QTRY_COMPARE(run.cells(ClipColumn::Verdict), (QStringList{"corrected", "", ""}));
    }

    void twoEvaluationsAreComparedAndASliderGoesThroughAll() {
        AnalysedRun run;
        run.record({.step = 0}, {run.part(0, "a cat", "oh a cap"), run.part(0.5, "on it", "on it"),
                                 run.part(1, "no", "no")});
        run.record({.step = 5},
                   {run.part(0, "a cat", "a cut"), run.part(0.5, "on it", "on"), run.part(1, "no", "no")});
        run.record({.step = 9},
                   {run.part(0, "a cat", "a cat"), run.part(0.5, "on it", "in it"), run.part(1, "no", "no")});
        run.record({.step = 9, .wer = 0.5, .set = "test"}, {run.part(0.1, "other", "data")});
        QVERIFY(run.open());
        QTRY_COMPARE(run.window.text("beforeText"), "on it");
        QTest::keyClick(run.window.widget("history"), Qt::Key_Right);
        QTRY_COMPARE(run.aligned(), "[on predicted as in] it (Step 5: on)");

        run.clickView(2);
        QTRY_COMPARE(run.lines("changedClips", 2), "Better|1;Worse|1;As good|1");
        QVERIFY(run.lines("comparedScores", 2).contains("Change|-20.0 ("));
        QCOMPARE(run.window.text("compareVerdict"), "The difference in errors may be chance.");
        QTRY_VERIFY(run.window.widget("comparedScores")->geometry().bottom() <
                    run.window.widget("compareRemark")->y());
        run.clickCell("changedClips", 0);
        QTRY_COMPARE(run.aligned(), "a cat (Baseline: oh a cap)");
        QTRY_VERIFY(run.fitsSmallScreens());

        auto* baseline = run.window.widget<QComboBox>("baseline");
        QTest::keyClick(baseline, Qt::Key_Down);
        QTRY_COMPARE(run.aligned(), "a cat (Baseline: a cut)");
        QTest::keyClick(baseline, Qt::Key_Down);
        QTRY_VERIFY(run.window.text("compareVerdict").contains("share no clip"));

        run.window.widget<QComboBox>("evaluationChooser")->setCurrentText("test, step 9  ·  WER 50.0 %");
        QTRY_COMPARE(run.cells(ClipColumn::Reference), QStringList{"other"});
        QVERIFY(!run.window.shows("history"));
    }

    void aMissedWordIsPlayedWhereTheLogitsPutIt() {
        const SoundRecorder sound;
        AnalysedRun run;
        const std::vector clips = {run.part(0, "a b", "a"), run.part(0.5, "a", "a"), run.part(1, "a", "a")};
        // Blank, but for a sure "a" in the first frames, and a faint "b" at 0.6 s.
        LogProbs logits{{}, 4, 0.02};
        for (int frame = 0; frame < 49; ++frame) {
            const std::array<float, 4> chances = frame < 10    ? std::array{0.01F, 0.01F, 0.97F, 0.01F}
                                                 : frame == 20 ? std::array{0.01F, 0.97F, 0.01F, 0.01F}
                                                 : frame == 30 ? std::array{0.58F, 0.01F, 0.01F, 0.4F}
                                                               : std::array{0.97F, 0.01F, 0.01F, 0.01F};
            std::ranges::transform(chances, std::back_inserter(logits.values),
                                   [](float chance) { return std::log(chance); });
        }
        writeLogits(
            logitsFileOf(run.scratch / "9.jsonl"), clips,
            {{"_", "|", "a", "b"}, {.blank = "_", .delimiter = "|"}}, 0.02, [&logits](int64_t /*clip*/) {
                return FrameSource{
                    49, [&logits](int64_t first, int64_t count) { return logits.slice(first, count); }};
            });
        run.record({.step = 9}, clips);
        QVERIFY(run.open());
        QTRY_COMPARE(run.window.text("playTime"), "0.0 / 1.0 s");
        auto* wave = run.window.widget<WaveformView>("waveform");
        run.window.click("showLetters");
        QTRY_COMPARE(wave->referenceLabels().size(), 2U);
        const QPointF missed = wave->referenceLabels()[1].center();
        QCOMPARE(wave->describePoint(missed), "In the reference: b, with confidence 40.0 %");
        QCOMPARE(wave->describePoint({0.61 * wave->viewport()->width(), wave->height() / 2.0}),
                 "0.60 s  ·  b 40.0 %");
        QTest::mouseClick(wave->viewport(), Qt::LeftButton, {}, missed.toPoint());
        QTRY_VERIFY(sound.samples() == run.soundOf(0.48, 0.74));

        auto* words = run.window.widget<AlignmentView>("alignment");
        QTest::mouseClick(words->viewport(), Qt::LeftButton, {}, words->boxOf(0).center().toPoint());
        QTRY_VERIFY(sound.samples() == run.soundOf(0, 0.32));
        QTest::mouseClick(words->viewport(), Qt::LeftButton, {}, words->boxOf(1).center().toPoint());
        QTRY_VERIFY(sound.samples() == run.soundOf(0.48, 0.74));

        run.record({.step = 10}, clips);
        QTRY_VERIFY(!run.window.widget("showLetters")->isEnabled() && wave->referenceLabels().empty());
    }

    void greedyAndBeamStandSideBySide() {
        AnalysedRun run;
        std::vector clips = {run.part(0, "a cat", "a cat"), run.part(0.5, "on", "on"),
                             run.part(1, "no", "no")};
        clips[0].greedyText = "a kat";
        clips[1].greedyText = "on";
        clips[2].greedyText = "no";
        run.record({.step = 9}, clips);
        QVERIFY(run.open());
        QVERIFY(run.window.text("totals").contains("WER 0.0 %, greedy 25.0 %"));
        run.window.widget<QComboBox>("errorFilter")->setCurrentText("Changed by beam");
        QTRY_COMPARE(run.cells(ClipColumn::Greedy), QStringList{"a kat"});
        QVERIFY(!run.table()->isColumnHidden(static_cast<int>(ClipColumn::Greedy)));
        QTRY_COMPARE(run.aligned(), "a cat (Greedy: a kat)");
    }

    void aCellOfTheConfusionMatrixPlaysItsClips() {
        const SoundRecorder sound;
        AnalysedRun run;
        std::vector<Prediction> clips;
        for (const auto& [label, predicted] :
             {std::pair("no", "no"), std::pair("yes", "no"), std::pair("yes", "yes")}) {
            clips.push_back(run.part(0.5 * static_cast<double>(clips.size()), "", ""));
            clips.back().label = label;
            clips.back().predictedLabel = predicted;
            clips.back().topLabels = {{predicted, 0.75}, {"<i>", 0.25}};
        }
        run.record({.step = 9, .wer = NAN, .cer = NAN, .accuracy = 2.0 / 3, .f1 = 2.0 / 3}, clips);
        QVERIFY(run.open());
        QCOMPARE(run.window.widget<QComboBox>("evaluationChooser")->currentText(),
                 "Step 9  ·  accuracy 66.7 %");
        QVERIFY(run.window.text("totals").startsWith("3 clips  ·  accuracy 66.7 %  ·  1 wrong"));
        run.clickView(1);
        QTRY_COMPARE(run.lines("confusions", 2), "1|;1|1");
        QCOMPARE(run.lines("slices", 3), "yes|2|50.0 % (0.0–100.0);no|1|100.0 %");
        run.clickCell("confusions", 1, 0);
        QTRY_VERIFY(sound.samples() == run.soundOf(0.5, 1.5));
        QCOMPARE(run.window.text("clipLabel"), "Label: yes  ·  Prediction: no");
        QCOMPARE(run.window.text("topLabel2"), "<i>: 25.0 %");

        run.window.goTo("Runs");
        QTRY_VERIFY(run.lines("knownRuns", 4).contains("66.7 % accuracy"));
    }
};

WAVTUNE_TEST_SUITE(AnalysisViewsTest)

}  // namespace wavtune::test

#include "analysis_views_test.moc"
