#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QTextDocument>
#include <QTextEdit>

#include "tests/support/suite.h"
#include "tests/ui/reviewed_run.h"
#include "ui/pages/review/clip/alignment_view.h"

namespace wavtune::test {

class ReviewTest : public QObject {
    Q_OBJECT

private slots:
    void clipsAreSortedAndFilteredWithTheirTotals() {
        ReviewedRun run;
        run.evaluate(10, "the cat sad");
        QVERIFY(run.open());
        const QAbstractItemModelTester tester(run.table()->model());
        QCOMPARE(run.cells(ClipColumn::Wer), (QStringList{"100.0 %", "33.3 %", "0.0 %"}));
        QCOMPARE(run.cells(ClipColumn::Cer), (QStringList{"100.0 %", "9.1 %", "0.0 %"}));
        // 2 of 6 words and 9 of 24 characters.
        QVERIFY(run.window.text("totals").startsWith("3 clips  ·  WER 33.3 %  ·  CER 37.5 %"));
        run.window.widget("reviewPage")->setFocus();  // as the page's shortcut does
        press(Qt::Key_Down);
        QTRY_COMPARE(run.aligned(), "the cat [sat predicted as sad]");

        run.clickHeading(ClipColumn::Seconds);
        QTRY_COMPARE(run.cells(ClipColumn::Seconds), (QStringList{"10.0", "2.0", "1.0"}));
        run.clickHeading(ClipColumn::Seconds);
        QTRY_COMPARE(run.cells(ClipColumn::Seconds), (QStringList{"1.0", "2.0", "10.0"}));

        run.window.widget<QComboBox>("errorFilter")->setCurrentText("With substitutions");
        QTRY_VERIFY(run.window.text("totals").startsWith("2 of 3 clips  ·  WER 50.0 %"));
        run.window.widget<QComboBox>("speakerFilter")->setCurrentText("s1");
        QTRY_COMPARE(run.cells(ClipColumn::Reference), QStringList{"the cat sat"});
        press(Qt::Key_F, Qt::ControlModifier);
        typeText("CAT 5");
        QTRY_VERIFY(run.window.text("totals").startsWith("No clip matches"));
        press(Qt::Key_Backspace);
        press(Qt::Key_Return);
        QTRY_COMPARE(run.cells(ClipColumn::Verdict), QStringList{""});
        QVERIFY(run.table()->hasFocus());
        QVERIFY(run.window.minimumSizeHint().width() <= 1280 && run.window.minimumSizeHint().height() <= 680);
    }

    void markupStaysText() {
        ReviewedRun run;
        run.evaluate(10, "the cat sat");
        QVERIFY(run.open());
        QTRY_COMPARE(run.aligned(), "[<b>x</b> predicted as y]");
        QCOMPARE(run.window.widget<QTextEdit>("correction")->toPlainText(), "<b>x</b>");
        for (const QLabel* label : run.window.widget("reviewPage")->findChildren<QLabel*>()) {
            QVERIFY(label->textFormat() == Qt::PlainText || label->objectName() == "legend");
        }
        press(Qt::Key_N);
        typeText("<u>n</u>");
        press(Qt::Key_Return);
        const auto tipOf = [&run](ClipColumn column) {
            QTextDocument tip;
            tip.setHtml(
                run.table()->model()->index(0, static_cast<int>(column)).data(Qt::ToolTipRole).toString());
            return tip.toPlainText();
        };
        QCOMPARE(tipOf(ClipColumn::Reference), "<b>x</b>");
        QCOMPARE(tipOf(ClipColumn::Speaker), "<i>s2");
        QVERIFY(tipOf(ClipColumn::Verdict).endsWith("<u>n</u>"));
    }

    void theNewestEvaluationIsFollowedUntilAnOlderOneIsChosen() {
        ReviewedRun run;
        run.evaluate(10, "the cat sad");
        QVERIFY(run.open());
        run.table()->selectRow(1);
        run.evaluate(20, "the cat sat");
        QTRY_COMPARE(run.aligned(), "the cat sat");

        auto* chooser = run.window.widget<QComboBox>("evaluationChooser");
        QTest::keyClick(chooser, Qt::Key_Down);
        QTRY_COMPARE(run.aligned(), "the cat [sat predicted as sad]");
        run.evaluate(30, "a cat");
        QTRY_COMPARE(chooser->count(), 3);
        QVERIFY(chooser->currentText().startsWith("Step 10"));

        fs::remove(run.scratch / "30.jsonl");
        chooser->setCurrentIndex(0);
        QTRY_VERIFY(run.window.text("reviewProblem").contains("30.jsonl"));
        QCOMPARE(run.table()->model()->rowCount(), 0);
    }

    void wordsRunInTheDirectionOfTheirScriptAndWrap() {
        AlignmentView view;
        view.resize(400, 200);
        view.show();
        view.setAlignment(alignWords("one two", "one"), true);
        QVERIFY(view.boxOf(0).right() <= view.boxOf(1).left());
        view.setAlignment(alignWords("12 שלום עולם", "12 שלום"), true);
        QVERIFY(view.boxOf(0).center().x() > 200 && view.boxOf(1).left() >= view.boxOf(2).right());
        view.setAlignment(alignWords("a " + std::string(200, 'w'), "a"), true);
        QVERIFY(view.boxOf(1).top() >= view.boxOf(0).bottom() && view.boxOf(1).right() <= 400);
    }
};

WAVTUNE_TEST_SUITE(ReviewTest)

}  // namespace wavtune::test

#include "review_test.moc"
