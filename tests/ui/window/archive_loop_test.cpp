#include "core/eval/archive/archive.h"
#include "core/speech/audio/audio.h"
#include "core/train/run/known_runs.h"
#include "core/train/run/predictions.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"
#include "tests/support/wavtune_process.h"
#include "tests/ui/reviewed_run.h"
#include "tests/ui/setup_driver.h"
#include "ui/window/command_dialog.h"

namespace wavtune::test {

/// From recordings to a second model, with the real trainer.
class ArchiveLoopTest : public QObject {
    Q_OBJECT

    static constexpr int kJobMilliseconds = 120'000;

    static void writeTape(const fs::path& file, const std::vector<std::string>& texts) {
        std::vector<float> talk;
        for (const std::string& text : texts) {
            std::ranges::copy(speak(text, kSampleRate), std::back_inserter(talk));
            talk.resize(talk.size() + kSampleRate);
        }
        writeAudio(file, talk);
    }

    static void answerDialog(WindowDriver& window, const std::function<void()>& open, const fs::path& path) {
        withFileDialog(window, open, [&path](QFileDialog& dialog) {
            dialog.findChild<QLineEdit*>("fileNameEdit")->setText(path.c_str());
            static_cast<QDialog&>(dialog).accept();
        });
        QVERIFY(QTest::qWaitForWindowActive(&window));
    }

    static std::vector<std::string> heldOutNamesOf(const fs::path& run) {
        std::vector<std::string> names;
        for (const Prediction& clip : readPredictions(RunFolder(run).predictions())) {
            names.push_back(fs::path(clip.audio).filename());
        }
        return names;
    }

private slots:
    void nothingIsLostWhenTheWindowClosesAndTheCorpusMoves() {
        if (!fs::exists(siblingProgram("wavtune-worker"))) {
            QSKIP("this build has no worker");
        }
        const Scratch scratch;
        ScopedEnvironment environment;
        environment.set("WAVTUNE_STATE", scratch / "state");
        writeTinyModel(scratch / "model", tinyConfig(ModelStyle::GroupNorm));
        train({{"model_name_or_path", scratch / "model"},
               {"train_file", writeTinyCorpus(scratch / "field/transcribed", 10)},
               {"eval_holdout", 0.2},
               {"output_dir", scratch / "run"},
               {"max_steps", 1},
               {"devices", "cpu"}});
        writeTape(scratch / "field/tapes/one.wav", {"cat", "dog", "bee"});
        writeTape(scratch / "field/tapes/two.wav", {"ant", "elk"});
        {
            WindowDriver window(siblingProgram("wavtune"));
            window.goTo("Transcribe");
            drop(window, scratch / "field/tapes");
            QTRY_VERIFY(window.widget("startTranscribing")->isEnabled());
            QVERIFY(window.widget<QComboBox>("transcribingModel")
                        ->currentText()
                        .contains(QRegularExpression("^run .* WER")));
            window.click("startTranscribing");
            QTRY_COMPARE(cellText(window, "recordings", 1, 2), "Waiting");
        }
        QTRY_VERIFY_WITH_TIMEOUT(!knownRunIn(ownArchiveFolder()).process.isAlive(), kJobMilliseconds);
        {
            WindowDriver window(siblingProgram("wavtune"));
            window.goTo("Transcribe");
            QTRY_COMPARE(cellText(window, "recordings", 1, 2), "Transcribed");
            QTRY_COMPARE(window.widget<QTableView>("utterances")->model()->rowCount(), 3);
            press(Qt::Key_Return);
            press(Qt::Key_A, Qt::ControlModifier);
            typeText("qat");
            press(Qt::Key_Return);
            press(Qt::Key_A, Qt::ControlModifier);
            typeText("zog");
        }
        fs::rename(scratch / "field", scratch / "moved");

        WindowDriver window(siblingProgram("wavtune"));
        window.goTo("Transcribe");
        QTRY_COMPARE(cellText(window, "recordings", 0, 2), "Missing");
        answerDialog(
            window, [&] { window.click("locateRecordings"); }, scratch / "moved");
        QTRY_VERIFY(cellText(window, "recordings", 0, 2).endsWith("checked"));
        window.widget<QTabWidget>("archiveViews")->setCurrentIndex(1);
        QTRY_COMPARE(window.widget<QTableView>("suggestions")->model()->rowCount(), 3);

        window.click("addToTraining");
        QTRY_VERIFY(window.findChild<QLabel*>("trainingChanges") != nullptr);
        QTRY_VERIFY2(window.text("trainingChanges").contains("2 new lines"),
                     qPrintable(window.text("trainingChanges")));
        window.click("startNextRun");
        QTRY_COMPARE(window.openRun().folder().root(), scratch / "run-2");
        QTRY_VERIFY_WITH_TIMEOUT(!isGoing(window.openRun().state()), kJobMilliseconds);
        QCOMPARE(window.openRun().problem(), "");
        QCOMPARE(readJsonObject(scratch / "run-2/train_results.json")["train_samples"].get<int>(), 8 + 2);
        VERIFY_CONTAINS(readFile(scratch / "run-2/training_words.json", kMiB), R"("zog")");
        QCOMPARE(heldOutNamesOf(scratch / "run-2"), heldOutNamesOf(scratch / "run"));

        window.goTo("Runs");
        pick(window, "comparedMeasure", "CER by time transcribed, %");
        QTRY_COMPARE(window.curve("comparisonPlot", "On the shared clips").size(), 2);
        QCOMPARE(window.text("comparisonCaveat"), "");
        QTRY_COMPARE(window.widget<QPushButton>("resumeRunButton")->text(), "Train &longer…");
        window.click("resumeRunButton");
        window.findChild<QInputDialog*>()->accept();
        QTRY_COMPARE_WITH_TIMEOUT(lossesOf(scratch / "run-2").size(), 2U, kJobMilliseconds);
        QTRY_COMPARE_WITH_TIMEOUT(window.openRun().state(), RunState::Finished, kJobMilliseconds);

        window.findChild<QAction*>("tool_lm")->trigger();
        window.click("startCommand");
        QTRY_VERIFY_WITH_TIMEOUT(
            window.widget<QPlainTextEdit>("commandOutput")->toPlainText().contains("Wrote"),
            kJobMilliseconds);
        QVERIFY(fs::exists(scratch / "run-2/language_model/unigrams.txt"));
        delete window.findChild<CommandDialog*>();

        window.findChild<QAction*>("tool_export")->trigger();
        window.widget<QLineEdit>("commandField1")->setText((scratch / "handed over").c_str());
        window.click("startCommand");
        QTRY_VERIFY_WITH_TIMEOUT(fs::exists(scratch / "handed over/model.safetensors"), kJobMilliseconds);
    }

    void aRunsSetUpOutlastsTheWindow() {
        const Scratch scratch;
        {
            WindowDriver window;
            window.newRun().keepIn(scratch / "draft.json");
            dropData(window, writeRecordings(scratch));
            window.newRun().draft().set("seed", 77);
        }
        WindowDriver window;
        window.newRun().keepIn(scratch / "draft.json");
        QCOMPARE(window.newRun().options().integer("seed"), 77);
        QCOMPARE(window.newRun().options().text("train_file"), (scratch / "recordings").native());
    }
};

WAVTUNE_TEST_SUITE(ArchiveLoopTest)

}  // namespace wavtune::test

#include "archive_loop_test.moc"
