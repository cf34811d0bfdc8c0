#include <QComboBox>
#include <QTextEdit>

#include "tests/support/suite.h"
#include "tests/ui/reviewed_run.h"

namespace wavtune::test {

class ScoringTest : public QObject {
    Q_OBJECT

private slots:
    void clipsAreScoredFromTheKeyboardAndExported() {
        const SoundRecorder sound;
        ReviewedRun run;
        run.evaluate(10, "the cat sad");
        QVERIFY(run.open());
        QVERIFY(scoreChosenClip(run.window, Qt::Key_3));
        QTRY_VERIFY(sound.samples() == decodeAudio(run.scratch / "a.wav"));
        press(Qt::Key_N);
        typeText("=1+1 c");
        press(Qt::Key_Return);
        press(Qt::Key_4);
        typeText(" 2");
        press(Qt::Key_Return);
        press(Qt::Key_5);
        QCOMPARE(run.cells(ClipColumn::Verdict),
                 (QStringList{"Wrong", "Bad reference, corrected, note", "Bad audio"}));

        QVERIFY(exportScores(run.window, run.scratch / "out.csv").startsWith("Wrote"));
        VERIFY_CONTAINS(readFile(run.scratch / "out.csv", kMiB), ",bad_reference,the cat sat 2,'=1+1 c\r\n");
        QVERIFY(exportScores(run.window, run.scratch / "out.jsonl").contains("Clips: 2, corrected: 1"));
        VERIFY_CONTAINS(readFile(run.scratch / "out.jsonl", kMiB), R"("text":"the cat sat 2")");
        QVERIFY(exportScores(run.window, run.scratch / "events.jsonl").startsWith("Nothing was exported"));
    }

    void undoReturnsToTheClip() {
        ReviewedRun run;
        run.evaluate(10, "the cat sad");
        QVERIFY(run.open());
        QVERIFY(scoreChosenClip(run.window, Qt::Key_1));
        press(Qt::Key_P);
        const auto* transcript = run.window.widget<QTextEdit>("correction");
        QCOMPARE(transcript->toPlainText(), "the cat sad");
        press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(transcript->toPlainText(), "the cat sat");
        press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(run.cells(ClipColumn::Verdict).join(""), "");
        QCOMPARE(run.table()->currentIndex().row(), 0);
        press(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);
        QCOMPARE(run.cells(ClipColumn::Verdict).join(""), "Correct");
        QTRY_COMPARE(run.window.text("scoreStatus"), "Saved");
    }

    void scoresOutliveTheWindowAndTheEvaluationAndReachAnotherWindow() {
        ReviewedRun run;
        run.evaluate(10, "the cat sad");
        QVERIFY(run.open());
        QVERIFY(scoreChosenClip(run.window, Qt::Key_3));
        {
            WindowDriver other;
            QVERIFY(run.openIn(other));
            press(Qt::Key_Down);
            QVERIFY(scoreChosenClip(other, Qt::Key_4));
            typeText(" down");  // and the window closes in mid-sentence
        }
        QTRY_COMPARE(run.cells(ClipColumn::Verdict), (QStringList{"Wrong", "Bad reference, corrected", ""}));

        run.evaluate(20, "the cat sat");
        auto* chooser = run.window.widget<QComboBox>("evaluationChooser");
        QTRY_COMPARE(chooser->count(), 2);
        QVERIFY2(chooser->currentText().startsWith("Step 10"), "scoring holds the evaluation");
        chooser->setCurrentIndex(0);
        QTRY_COMPARE(run.cells(ClipColumn::Verdict), (QStringList{"Wrong", "corrected", ""}));
        QCOMPARE(run.window.widget<QTextEdit>("correction")->toPlainText(), "the cat sat down");
        QCOMPARE(run.window.text("scoreStatus"), "Earlier: Bad reference");
    }

    void aFolderThatCannotBeWrittenSaysSo() {
        ReviewedRun run;
        run.scratch.write("review", "a file in the folder's place, which stops even root");
        run.evaluate(10, "the cat sad");
        QVERIFY(run.open());
        QTRY_VERIFY(run.window.text("reviewProblem").contains("scores.jsonl cannot be written"));
        press(Qt::Key_1);
        QCOMPARE(run.cells(ClipColumn::Verdict).join(""), "");
        fs::remove(run.scratch / "review");
        QVERIFY(scoreChosenClip(run.window, Qt::Key_1));
        QCOMPARE(run.window.text("reviewProblem"), "");
    }
};

WAVTUNE_TEST_SUITE(ScoringTest)

}  // namespace wavtune::test

#include "scoring_test.moc"
