#include <QInputDialog>
#include <QTreeWidget>

#include "tests/core/data/annotation_writers.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"
#include "tests/ui/setup_driver.h"
#include "ui/pages/data/data_tables.h"

namespace wavtune::test {

class SourceCardTest : public QObject {
    Q_OBJECT

private slots:
    void anAnnotationOffersItsTiers() {
        const Scratch scratch;
        writeAudio(scratch / "story/1.wav", tone(440, 2));
        scratch.write("story/1.eaf",
                      asElan({{"translation", "", {{0, 1, "a cat"}}}, {"tx", "", {{0, 1, "kra bi"}}}}));
        WindowDriver window;
        window.newRun().draft().set("eval_holdout", 0);
        dropData(window, scratch / "story");
        QCOMPARE(cellText(window, "dataClips", 0, ClipTable::Written), "kra bi");
        QVERIFY(window.shows("tierChooser"));
        pick(window, "tierChooser", "translation");
        settle(window);
        QCOMPARE(cellText(window, "dataClips", 0, ClipTable::Written), "a cat");

        dropData(window, writeRecordings(scratch));
        QVERIFY(!window.shows("tierChooser") && !window.newRun().options().has("tier"));
    }

    void anEncodingIsChosenByItsPreview() {
        const Scratch scratch;
        writeAudio(scratch / "1.wav", tone(440, 2));
        WindowDriver window;
        window.newRun().draft().set("eval_holdout", 0);
        dropData(window, scratch.write("clips.csv", "path,text\n1.wav,\xEA\xEE\xF2\n"));
        VERIFY_CONTAINS(window.text("dataProblem").toStdString(), "line 2");
        const auto* list = window.widget<QTreeWidget>("dataChoices");
        QVERIFY(list->isVisible());
        QCOMPARE(list->findItems("windows-1252", Qt::MatchStartsWith).at(0)->text(1), "1.wav,êîò");
        const auto cyrillic = list->findItems("1.wav,кот", Qt::MatchExactly, 1);
        QCOMPARE(cyrillic.size(), 1);

        clickCell(list, list->indexOfTopLevelItem(cyrillic.front()));
        settle(window);
        QCOMPARE(window.newRun().options().text("text_encoding"), "windows-1251");
        QCOMPARE(cellText(window, "dataClips", 0, ClipTable::Written), "кот");
        QVERIFY(!list->isVisible());
    }

    void aLanguageAndAKindOfTextAreAskedFor() {
        const Scratch scratch;
        for (const std::string language : {"as", "mt"}) {
            writeAudio(scratch / "release" / language / "clips/1.mp3", tone(440, 2));
            scratch.write("release/" + language + "/validated.tsv",
                          "client_id\tpath\tsentence\nx\t1.mp3\t" + language);
        }
        WindowDriver window;
        window.newRun().draft().set("eval_holdout", 0);
        dropData(window, scratch / "release");
        clickCell(window.widget<QTreeWidget>("dataChoices"), 1);
        QTRY_COMPARE(cellText(window, "dataClips", 0, ClipTable::Written), "mt");

        writeAudio(scratch / "field/x.wav", tone(440, 2));
        scratch.write("field/x.fr", "enfant");
        scratch.write("field/x.mb", "mwana");
        dropData(window, scratch / "field");
        QCOMPARE(cellText(window, "dataChoices", 0, 1), "enfant");
        clickCell(window.widget<QTreeWidget>("dataChoices"), 1);
        settle(window);
        QCOMPARE(cellText(window, "dataClips", 0, ClipTable::Written), "mwana");
        QVERIFY(window.shows("tierChooser") && !window.shows("dataChoices"));
    }

    void anotherFolderIsAdded() {
        const Scratch scratch;
        const fs::path recordings = writeRecordings(scratch);
        WindowDriver window;
        window.newRun().draft().set("eval_holdout", 0);
        dropData(window, recordings / "east");
        withFileDialog(
            window, [&] { window.findChild<QAction*>("addFolder")->trigger(); },
            [&](QFileDialog& dialog) {
                auto* name = dialog.findChild<QLineEdit*>("fileNameEdit");
                name->setText((recordings / "west").c_str());
                QTest::keyClick(name, Qt::Key_Return);
            });
        settle(window);
        QCOMPARE(window.text("trainClips"), "10");
    }

    void aHubNameIsTypedWithItsConfiguration() {
        const Scratch scratch;
        ScopedEnvironment environment;
        environment.set("HF_HUB_OFFLINE", "1");
        environment.set("HF_HOME", scratch.path());
        WindowDriver window;
        window.click("newRunButton");
        QTimer::singleShot(0, [] {
            auto* dialog = qobject_cast<QInputDialog*>(QApplication::activeModalWidget());
            dialog->setTextValue(" owner/corpus  tw");
            dialog->accept();
        });
        window.findChild<QAction*>("chooseHubDataset")->trigger();
        settle(window);
        QCOMPARE(window.newRun().options().text("dataset_config_name"), "tw");
        QVERIFY(window.text("dataProblem")
                    .contains("owner/corpus is not a folder, and not a dataset in the cache"));
    }
};

WAVTUNE_TEST_SUITE(SourceCardTest)

}  // namespace wavtune::test

#include "source_card_test.moc"
