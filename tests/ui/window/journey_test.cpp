#include <QCheckBox>
#include <QDialogButtonBox>
#include <QListView>

#include "core/data/hub/hub_cache.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"
#include "tests/support/wavtune_process.h"
#include "tests/ui/review_driver.h"
#include "tests/ui/setup_driver.h"

namespace wavtune::test {

/// Counts the clicks and keys that reach any window of the application.
class InputCounter : public QObject {
public:
    InputCounter() { QApplication::instance()->installEventFilter(this); }

    size_t clicks() const { return presses_.size(); }
    int keys() const { return keys_; }

protected:
    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        if (event->type() == QEvent::MouseButtonPress) {  // One press may pass through several widgets.
            presses_.insert(static_cast<QMouseEvent*>(event)->timestamp());
        }
        keys_ += event->type() == QEvent::KeyPress ? 1 : 0;
        return false;
    }

private:
    std::set<quint64> presses_;
    int keys_ = 0;
};

/// From the Start page on, over the real trainer.
class JourneyTest : public QObject {
    Q_OBJECT

    static constexpr int kRunMilliseconds = 120'000;

private slots:
    void initTestCase() {
        if (!fs::exists(siblingProgram("wavtune-worker"))) {
            QSKIP("this build has no worker");
        }
    }

    void fiveClicksLeadFromAFolderToARun() {
        const Scratch scratch;
        const fs::path recordings = writeRecordings(scratch);
        // A tiny model lies in the hub's cache under the name of the default one.
        ScopedEnvironment environment;
        environment.set("HF_HUB_CACHE", scratch / "hub");
        environment.set("CUDA_VISIBLE_DEVICES", "");
        const HubCache cache(scratch / "hub", startingPoints().presetFor("ctc", 0, false).model);
        RecordingReporter reporter;
        writeTinyModel(cache.snapshot(std::string(40, 'a')),
                       with(tinyConfig(ModelStyle::Conformer), {{"num_hidden_layers", 24}}));
        cache.pointRevisionAt("main", std::string(40, 'a'), reporter);

        WindowDriver window(siblingProgram("wavtune"));
        const InputCounter input;
        window.click("newRunButton");
        withFileDialog(
            window, [&] { window.click("chooseFolder"); },
            [&](QFileDialog& dialog) {
                dialog.setDirectory(scratch.path().c_str());
                dialog.setViewMode(QFileDialog::List);
                const auto* list = dialog.findChild<QListView*>("listView");
                QTRY_COMPARE(list->model()->index(1, 0, list->rootIndex()).data().toString(), "recordings");
                QTest::mouseClick(list->viewport(), Qt::LeftButton, {},
                                  list->visualRect(list->model()->index(1, 0, list->rootIndex())).center());
                QTest::mouseClick(dialog.findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Open),
                                  Qt::LeftButton);
            });
        QTRY_VERIFY(window.text("launchTime").startsWith("Takes "));
        window.click("startButton");
        QTRY_VERIFY_WITH_TIMEOUT(!window.curve("lossPlot", "raw").empty(), kRunMilliseconds);
        QCOMPARE(currentPage(window), "Monitor");
        QCOMPARE(input.clicks(), 5U);
        QCOMPARE(input.keys(), 0);

        window.openRun().stop();
        QTRY_VERIFY_WITH_TIMEOUT(!window.openRun().folder().owner(), kRunMilliseconds);
        const fs::path folder = window.openRun().folder().root();
        QCOMPARE(folder.parent_path(), fs::path(environmentValue("HOME")) / "wavtune-runs");
        QCOMPARE(readJsonObject(folder / "run.json").value("train_file", ""), recordings.string());
    }

    void fromDataToScoresToAnExportThatRepeatsTheRun() {
        const Scratch scratch;
        const SoundRecorder speakers;
        writeTinyModel(scratch / "model", tinyConfig(ModelStyle::GroupNorm));
        WindowDriver window(siblingProgram("wavtune"));
        window.click("newRunButton");
        choosePath(window, "chooseFolder", writeRecordings(scratch));
        QTRY_COMPARE(window.text("evalClips"), "5");
        window.goTo("Model");
        choosePath(window, "chooseModelFolder", scratch / "model");
        typeInto(window, "outputFolder", (scratch / "run").c_str());
        press(window, "Ctrl+,");
        typeInto(window, "option_max_steps",
                 "1000000");  // It never ends by itself, however fast the machine.
        typeInto(window, "option_warmup_steps", "3");
        typeInto(window, "option_eval_steps", "10");
        typeInto(window, "option_batch_seconds", "2");
        typeInto(window, "option_mask_time_prob", "0.3");
        window.goTo("Devices");
        window.widget<QCheckBox>("deviceDetails")->click();
        typeInto(window, "cpuRanks", "2");
        window.click("startButton");

        const RunFolder run(scratch / "run");
        QTRY_VERIFY_WITH_TIMEOUT(!window.curve("errorPlot", "WER").empty(), kRunMilliseconds);
        QTRY_VERIFY(!window.curve("memoryPlot", "CPU 0").empty() &&
                    !window.curve("memoryPlot", "CPU 1").empty());
        window.click("stopButton");
        QTRY_VERIFY_WITH_TIMEOUT(window.shows("resumeButton"), kRunMilliseconds);
        const qsizetype plottedBeforeStop = window.curve("lossPlot", "raw").size();
        window.click("resumeButton");
        QTRY_VERIFY_WITH_TIMEOUT(window.curve("lossPlot", "raw").size() > plottedBeforeStop,
                                 kRunMilliseconds);
        window.click("stopButton");
        QTRY_VERIFY_WITH_TIMEOUT(window.shows("resumeButton"), kRunMilliseconds);

        window.goTo("Review");
        QTRY_COMPARE(window.widget<QTableView>("predictions")->model()->rowCount(), 5);
        QVERIFY(playChosenClip(window));
        // Every speaker's recording of that name has the same samples.
        const fs::path clip = scratch / "recordings/east" / chosenClipName(window).toStdString();
        QTRY_VERIFY(speakers.samples() == SoundRecorder::withoutSilentEnds(decodeAudio(clip)));
        QVERIFY(scoreChosenClip(window, Qt::Key_3));
        exportScores(window, scratch / "scores.csv");
        VERIFY_CONTAINS(readFile(scratch / "scores.csv", kMiB), "wrong");

        window.goTo("Model");
        choosePath(window, "exportButton", scratch / "exported.json");
        QTRY_VERIFY(window.findChild<QDialog*>("exportDialog"));
        const Scratch elsewhere;
        for (const char* name : {"exported.json", "recordings", "model"}) {
            fs::rename(scratch / name, elsewhere / name);
        }
        const std::vector<float> losses = lossesOf(run.root());
        QVERIFY(losses.size() > 10);
        WavtuneProcess headless({"train", elsewhere / "exported.json"});
        headless.waitUntil([&] { return lossesOf(elsewhere / "run").size() >= losses.size(); });
        std::vector<float> repeated = lossesOf(elsewhere / "run");
        repeated.resize(losses.size());
        QCOMPARE(repeated, losses);
    }
};

WAVTUNE_TEST_SUITE(JourneyTest)

}  // namespace wavtune::test

#include "journey_test.moc"
