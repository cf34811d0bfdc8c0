#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"
#include "tests/support/tiny_model.h"
#include "tests/support/wavtune_process.h"
#include "tests/ui/pages/review/analysed_run.h"

namespace wavtune::test {

class BadLabelsTest : public QObject {
    Q_OBJECT

    static constexpr int kLongestRunMilliseconds = 120'000;

    static void chooseLabelsAction(const WindowDriver& window, int number) {
        window.widget<QPushButton>("labelsButton")->menu()->actions().at(number)->trigger();
    }

private slots:
    void theMostDoubtfulComeFirstWithTheirSuspectWords() {
        const SoundRecorder sound;
        AnalysedRun run;
        std::vector clips = {run.part(0, "x y", "a b"), run.part(0.5, "a dog sat", "a cat sat"),
                             run.part(1, "no", "no")};
        clips[0].doubt = 1;
        clips[1].doubt = 8;
        clips[1].suspects = {{1, 1, "dog", "cat", 0.2, 0.4, 8}};
        clips[2].doubt = 0;
        run.record({.step = 9}, clips);
        QVERIFY(run.open());
        QVERIFY(run.table()->isColumnHidden(static_cast<int>(ClipColumn::Suspects)));
        chooseLabelsAction(run.window, 0);
        QTRY_COMPARE(run.cells(ClipColumn::Suspects), (QStringList{"dog → cat", "", ""}));
        QVERIFY(!run.table()->isColumnHidden(static_cast<int>(ClipColumn::Suspects)));
        press(Qt::Key_W);
        QTRY_VERIFY(sound.samples() == run.soundOf(0.7, 0.9));
    }

    void theTrainingDataIsRankedCorrectedTrainedOnAgainAndCompared() {
        if (!fs::exists(siblingProgram("wavtune-worker"))) {
            QSKIP("this build has no worker");
        }
        Scratch scratch;
        ScopedEnvironment environment;
        environment.set("WAVTUNE_STATE", scratch / "state");
        writeTinyModel(scratch / "model", tinyConfig(ModelStyle::GroupNorm));
        std::vector<SpokenText> dev;
        for (const char* text : {"cat", "dog", "bee"}) {
            dev.push_back({scratch / (std::string(text) + ".wav"), text});
            writeAudio(dev.back().audio, speak(text, 12'000));
        }
        train({{"model_name_or_path", scratch / "model"},
               {"train_file", writeTinyCorpus(scratch / "train", 6)},
               {"eval_file", writeManifest(scratch / "dev.jsonl", dev)},
               {"output_dir", scratch / "run"},
               {"max_steps", 1},
               {"devices", "cpu"}});
        WindowDriver window(siblingProgram("wavtune"));
        window.openRun().open(scratch / "run");
        QTRY_COMPARE(window.openRun().state(), RunState::Finished);
        window.goTo("Review");
        QTRY_COMPARE(window.text("scoreTally"), "0 of 3 scored");
        QVERIFY(!window.shows("trainAgain"));

        chooseLabelsAction(window, 1);
        QTRY_VERIFY(QApplication::activeModalWidget() != nullptr);
        window.widget<QComboBox>("sideDevice")->setCurrentText("The CPU");
        window.click("sideStart");
        window.activateWindow();
        QTRY_COMPARE_WITH_TIMEOUT(window.text("scoreTally"), "0 of 6 scored", kLongestRunMilliseconds);
        QVERIFY(
            !window.widget<QTableView>("predictions")->isColumnHidden(static_cast<int>(ClipColumn::Doubt)));
        QVERIFY(scoreChosenClip(window, Qt::Key_5));
        press(Qt::Key_C);
        press(Qt::Key_A, Qt::ControlModifier);
        typeText("zq");
        QTRY_COMPARE(window.widget<QPushButton>("trainAgain")->text(), "Train again with corrections (2)");
        window.click("trainAgain");
        QTRY_VERIFY(window.text("trainingChanges").contains("2 corrections"));
        window.click("startNextRun");
        window.activateWindow();
        QTRY_COMPARE(window.openRun().folder().root(), scratch / "run-2");
        QTRY_COMPARE_WITH_TIMEOUT(window.openRun().state(), RunState::Finished, kLongestRunMilliseconds);
        QCOMPARE(readJsonObject(scratch / "run-2/train_results.json")["train_samples"].get<int>(), 5);
        VERIFY_CONTAINS(readFile(scratch / "run-2/training_words.json", kMiB), R"("zq")");

        window.goTo("Runs");
        QTRY_VERIFY(window.widget("compareClips")->isEnabled());
        window.click("compareClips");
        QTRY_VERIFY(window.text("compareRemark").contains("Clips in both: 3."));
        QCOMPARE(window.widget<QComboBox>("baseline")->currentText(), "run, before the corrections");
        QCOMPARE(window.widget<QTableView>("changedSettings")->model()->index(0, 0).data().toString(),
                 "corrections");
        QVERIFY(exportScores(window, scratch / "shared.html").startsWith("Wrote"));
        VERIFY_CONTAINS(readFile(scratch / "shared.html", 4 * kMiB), "<h1>run-2</h1>");
    }
};

WAVTUNE_TEST_SUITE(BadLabelsTest)

}  // namespace wavtune::test

#include "bad_labels_test.moc"
