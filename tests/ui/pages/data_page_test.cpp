#include <QAbstractItemModelTester>
#include <QTextDocumentFragment>

#include "tests/support/suite.h"
#include "tests/ui/review_driver.h"
#include "tests/ui/setup_driver.h"
#include "ui/pages/data/data_tables.h"

namespace wavtune::test {

class DataPageTest : public QObject {
    Q_OBJECT

private slots:
    void aFolderIsCountedAndASpeakerHeldOut() {
        const Scratch scratch;
        writeRecordings(scratch);
        writeAudio(scratch / "recordings/east/untranscribed.wav", tone(440, 1));
        WindowDriver window;
        const QAbstractItemModelTester tester(window.widget<QTableView>("dataClips")->model());
        window.click("newRunButton");
        QVERIFY(window.shows("dataHint") && !window.widget("startButton")->isEnabled());
        dropData(window, scratch / "recordings");

        QCOMPARE(window.text("dataLayout"), "Recordings with text files");
        QCOMPARE(window.text("trainClips") + '/' + window.text("evalClips"), "15/5");
        QCOMPARE(window.text("trainSpeakers") + '/' + window.text("evalSpeakers"), "3/1");
        QCOMPARE(window.text("trainTime"), "7.5 s");
        QCOMPARE(window.widget("histogram")->accessibleDescription(), "0.5 to 0.52 s: 15");
        QCOMPARE(cellText(window, "dataClips", 0, ClipTable::Written), "A cat.");
        QCOMPARE(cellText(window, "dataClips", 0, ClipTable::Trained), "a cat");
        QCOMPARE(cellText(window, "dataClips", 19, ClipTable::Use), "evaluation");
        QCOMPARE(cellText(window, "dataProblems", 0, ProblemTable::File), "untranscribed.wav");

        scratch.write("recordings/east/untranscribed.txt", "a tad");
        typeInto(window, "holdout", "0");
        press(window, "F5");
        settle(window);
        QCOMPARE(window.text("trainClips") + '/' + window.text("evalClips"), "21/–");
        QVERIFY(window.text("evalPath").startsWith("None"));
    }

    void aRareLetterIsFlaggedAndShowsItsClips() {
        const Scratch scratch;
        writeRecordings(scratch);
        scratch.write("recordings/east/0.txt", "A Çat");
        WindowDriver window;
        window.newRun().draft().set("eval_holdout", 0);
        dropData(window, scratch / "recordings");
        QCOMPARE(cellText(window, "alphabet", 0, 0), "ç");
        QCOMPARE(cellText(window, "alphabet", 0, 0, Qt::AccessibleDescriptionRole),
                 "U+00E7  ·  count 1  ·  rare: a typing error?");
        QVERIFY(window.text("alphabetHint").startsWith("6 characters, 1 of them rare"));

        VERIFY_CONTAINS(window.text("alphabetHint").toStdString(),
                        "The model's own vocabulary may change this.");
        clickCell(window.widget<QListWidget>("alphabet"), 0);
        QCOMPARE(window.text("clipsFound"), "Found: 1");
        QCOMPARE(cellText(window, "dataClips", 0, ClipTable::Written), "A Çat");
        typeInto(window, "clipSearch", "");
        window.click("ignoreLetter");
        settle(window);
        QCOMPARE(window.newRun().options().list("chars_to_ignore"), std::vector<std::string>{"ç"});
        QCOMPARE(cellText(window, "dataClips", 0, ClipTable::Trained), "a at");
        QTest::keyClick(window.widget("alphabet"), Qt::Key_Space);
        settle(window);
        QCOMPARE(cellText(window, "dataClips", 0, ClipTable::Trained), "a çat");
        press(window, "Ctrl+Z");
        settle(window);
        QCOMPARE(cellText(window, "dataClips", 0, ClipTable::Trained), "a at");
    }

    void oneClickKeepsARemovedMarkOrTag() {
        const Scratch scratch;
        writeRecordings(scratch);
        scratch.write("recordings/east/0.txt", "a:t [noise]");
        WindowDriver window;
        window.newRun().draft().set("eval_holdout", 0);
        dropData(window, scratch / "recordings");
        const auto* alphabet = window.widget<QListWidget>("alphabet");
        QCOMPARE(cellText(window, "dataClips", 0, ClipTable::Trained), "a t");
        for (const auto& [tile, trained] :
             {std::pair(":", "a:t"), {"[noise]", "a:t noise"}, {":", "a t noise"}}) {
            clickCell(alphabet, alphabet->row(alphabet->findItems(tile, Qt::MatchExactly).at(0)));
            settle(window);
            QCOMPARE(cellText(window, "dataClips", 0, ClipTable::Trained), trained);
        }
    }

    void aRowIsFoundCorrectedAndExcluded() {
        const Scratch scratch;
        WindowDriver window;
        window.newRun().draft().set("eval_holdout", 0);
        dropData(window, writeRecordings(scratch));
        const auto* clips = window.widget<QTableView>("dataClips");
        typeInto(window, "clipSearch", "WEST");
        QCOMPARE(window.text("clipsFound"), "Found: 5");

        clickCell(clips, 0, ClipTable::Speaker);
        window.click("correctClip");
        QTest::keyClicks(QApplication::focusWidget(), "A tad");
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
        QTRY_COMPARE(cellText(window, "dataClips", 0, ClipTable::Trained), "a tad");
        QCOMPARE(readFile(scratch / "recordings/west/0.txt", kMiB), "A cat.");

        clickCell(clips, 1, ClipTable::Speaker);
        window.click("excludeClip");
        QTRY_COMPARE(window.text("trainClips"), "19");
        clickCell(clips, 4, ClipTable::Speaker);
        window.click("restoreClip");
        QTRY_COMPARE(window.text("trainClips"), "20");
        press(window, "Ctrl+Z");
        QTRY_COMPARE(window.text("trainClips"), "19");
        QCOMPARE(cellText(window, "dataClips", 0, ClipTable::Trained), "a tad");
    }

    void classesAreCountedAndDoubtfulRowsListed() {
        const Scratch scratch;
        writeRecordings(scratch);
        const fs::path table = scratch.write("recordings/moods.csv",
                                             "path,text,mood\neast/0.wav,room 101,sad\neast/1.wav,b,glad\n"
                                             "east/2.wav,c,sad\neast/2.wav,c,sad\neast/3.wav,d,\n");
        WindowDriver window;
        window.newRun().draft().set("eval_holdout", 0);
        dropData(window, table);
        QCOMPARE(cellText(window, "dataWarnings", 0, ProblemTable::Kind), "Duplicated audio");
        QCOMPARE(cellText(window, "dataWarnings", 1, ProblemTable::Row), "2");
        QVERIFY(window.shows("alphabet") && !window.shows("classes"));

        window.newRun().draft().set("task", "classification");
        settle(window);
        QVERIFY(window.text("dataProblem").contains("no label column"));
        pick(window, "columnOf_label_column_name", "mood");
        settle(window);
        QVERIFY(window.shows("classes") && !window.shows("alphabet"));
        QCOMPARE(cellText(window, "classes", 0, 0), "glad");
        QCOMPARE(window.text("classHint"), "2 classes, with 1 to 3 training clips each.");
        QCOMPARE(cellText(window, "dataClips", 0, ClipTable::Trained), "sad");
        QCOMPARE(cellText(window, "dataProblems", 0, ProblemTable::Kind), "No transcript or label");
    }

    void unknownColumnsAreMappedOverAPreview() {
        const Scratch scratch;
        writeRecordings(scratch);
        const fs::path table = scratch.write(
            "recordings/list.csv", "Take;Gloss;Said;Who\neast/0.wav;one;baako;E\nwest/1.wav;two;mmienu;W\n");
        WindowDriver window;
        dropData(window, table);
        QVERIFY(window.text("dataProblem").contains("no audio column"));
        QVERIFY(window.shows("manifestRows") && !window.widget("startButton")->isEnabled());
        QCOMPARE(cellText(window, "manifestRows", 1, 2), "mmienu");

        pick(window, "columnOf_audio_column_name", "Take");
        pick(window, "columnOf_text_column_name", "Said");
        pick(window, "columnOf_speaker_column_name", "Who");
        window.newRun().draft().set("eval_holdout", 0);
        settle(window);
        QVERIFY(!window.shows("dataProblem") && window.widget("startButton")->isEnabled());
        QCOMPARE(cellText(window, "dataClips", 1, ClipTable::Trained), "mmienu");
        QCOMPARE(window.text("trainSpeakers"), "2");
    }

    void aCorpusKeepsItsOwnSplits() {
        const Scratch scratch;
        writeRecordings(scratch);
        scratch.write("recordings/train.csv", "path,text\neast/0.wav,a\neast/1.wav,b\neast/2.wav,c\n");
        scratch.write("recordings/dev.csv", "path,text\nwest/3.wav,a\n");
        scratch.write("recordings/test.csv", "path,text\nnorth/3.wav,d\nnorth/4.wav,b\n");
        WindowDriver window;
        dropData(window, scratch / "recordings");
        QCOMPARE(window.text("trainClips") + '/' + window.text("evalClips"), "3/1");
        QVERIFY(!window.shows("holdout"));
        pick(window, "splitOf_eval_split_name", "test");
        settle(window);
        QCOMPARE(window.text("evalClips"), "1");  // Test data chooses nothing.
        window.newRun().draft().set("choose_on_test_data", true);
        settle(window);
        QCOMPARE(window.text("evalClips"), "2");
    }

    void aRowPlaysItsOwnSamples() {
        const Scratch scratch;
        const SoundRecorder speakers;
        WindowDriver window;
        window.newRun().draft().set("eval_holdout", 0);
        dropData(window, writeRecordings(scratch));
        clickCell(window.widget<QTableView>("dataClips"), 1, ClipTable::Recording);
        const auto clip = SoundRecorder::withoutSilentEnds(decodeAudio(scratch / "recordings/east/1.wav"));
        QTRY_VERIFY(speakers.samples() == clip);

        fs::remove(scratch / "recordings/east/2.wav");
        clickCell(window.widget<QTableView>("dataClips"), 2, ClipTable::Recording);
        QTRY_VERIFY(window.text("dataSoundProblem").contains("2.wav"));
    }

    void markupStaysText() {
        const Scratch scratch;
        writeRecordings(scratch);
        fs::rename(scratch / "recordings", scratch / "<b>x");
        const fs::path table = scratch.write(
            "<b>x/train.csv", "path,text,speaker,<b>x\neast/0.wav,<b>x</b>,<b>x,=1+1\n<b>x.wav,a,b,c\n");
        WindowDriver window;
        window.newRun().draft().set("eval_holdout", 0);
        dropData(window, table);
        window.newRun().chooseModel("<b>x</b>");
        settle(window);
        QCOMPARE(cellText(window, "dataClips", 0, ClipTable::Written), "<b>x</b>");
        QCOMPARE(cellText(window, "manifestRows", 0, 3), "=1+1");

        QStringList tips;
        int labels = 0;
        for (const QWidget* widget : window.findChildren<QWidget*>()) {
            tips << widget->toolTip();
            if (const auto* label = qobject_cast<const QLabel*>(widget);
                label && label->text().contains("<b>x")) {
                QCOMPARE(label->textFormat(), Qt::PlainText);
                ++labels;
            }
        }
        QVERIFY(labels >= 3);
        for (const char* view : {"dataClips", "dataProblems", "manifestRows"}) {
            for (int column = 0; column <= ClipTable::Trained; ++column) {
                tips << cellText(window, view, 0, column, Qt::ToolTipRole);
            }
        }
        QCOMPARE(tips.filter("<b>x"), QStringList());
        QCOMPARE(QTextDocumentFragment::fromHtml(
                     cellText(window, "dataClips", 0, ClipTable::Written, Qt::ToolTipRole))
                     .toPlainText(),
                 "<b>x</b>");
    }
};

WAVTUNE_TEST_SUITE(DataPageTest)

}  // namespace wavtune::test

#include "data_page_test.moc"
