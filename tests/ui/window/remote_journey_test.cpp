#include <QAction>

#include "core/launch/control/corrections.h"
#include "tests/support/suite.h"
#include "tests/support/wavtune_process.h"
#include "tests/ui/remote_driver.h"
#include "tests/ui/review_driver.h"

namespace wavtune::test {

/// The window on one machine, and the real trainer behind a real sshd.
class RemoteJourneyTest : public QObject {
    Q_OBJECT

    static constexpr int kRunMilliseconds = 120'000;

    static void setUpEndlessRun(WindowDriver& window) {
        window.newRun().draft().edit({}, {{"max_steps", 1000000},
                                          {"warmup_steps", 3},
                                          {"eval_steps", 200},
                                          {"batch_seconds", 2},
                                          {"save_strategy", "no"}});
        settle(window);
    }

    /// Sound travels in 16 bits.
    static std::vector<float> asItTravels(const fs::path& file) {
        std::vector<float> samples = decodeAudio(file);
        std::ranges::transform(samples, samples.begin(),
                               [](float sample) { return std::round(sample * 32768) / 32768; });
        return SoundRecorder::withoutSilentEnds(samples);
    }

private slots:
    void initTestCase() {
        if (!fs::exists(siblingProgram("wavtune-worker"))) {
            QSKIP("this build has no worker");
        }
    }

    void aLocalCorpusTrainsOnTheServerThroughABrokenConnection() {
        const SshServer server;
        const Scratch laptop;
        const SoundRecorder speakers;
        writeTinyModel(laptop / "model", tinyConfig(ModelStyle::GroupNorm));
        WindowDriver window(siblingProgram("wavtune"));
        addServer(window);
        window.click("newRunButton");
        choosePath(window, "chooseFolder", writeRecordings(laptop));
        QTRY_VERIFY(window.text("trainPath").endsWith("to be sent to box"));
        window.goTo("Model");
        choosePath(window, "chooseModelFolder", laptop / "model");
        setUpEndlessRun(window);
        window.goTo("Devices");
        QTRY_COMPARE_WITH_TIMEOUT(window.text("planVerdict"), "It fits.", 30'000);
        window.click("startButton");
        QTRY_VERIFY_WITH_TIMEOUT(window.curve("errorPlot", "WER").size() > 1, kRunMilliseconds);
        const RunFolder run(RemotePath::behind(window.openRun().folder().root()).value().path);
        QCOMPARE(run.root().parent_path(), server.home() / "wavtune-runs");
        QVERIFY(knownRuns().empty());

        // From here on, all sound has to come from the server.
        const std::vector<float> take = asItTravels(laptop / "recordings/east/0.wav");
        fs::remove_all(laptop / "recordings");
        QTRY_VERIFY2(window.shows("sampleClips"), qPrintable(window.text("sampleHint")));
        clickCell(window.widget<QTableView>("sampleClips"), 0);
        QTRY_VERIFY(speakers.samples() == take);
        window.click("stopButton");
        QTRY_VERIFY_WITH_TIMEOUT(window.shows("resumeButton"), kRunMilliseconds);
        window.goTo("Review");
        QTRY_COMPARE(window.widget<QTableView>("predictions")->model()->rowCount(), 5);
        QVERIFY(playChosenClip(window));
        QTRY_VERIFY(window.widget("showLetters")->isEnabled());

        // Neither a correction nor an update is lost while the connection is down.
        window.openRun().resume();
        QTRY_COMPARE_WITH_TIMEOUT(window.openRun().state(), RunState::Running, kRunMilliseconds);
        server.cut();
        QTRY_VERIFY(window.openRun().problem().contains("keeps trying"));
        QCOMPARE(window.openRun().state(), RunState::Running);
        QVERIFY(scoreChosenClip(window, Qt::Key_5));
        const size_t stepsAtCut = lossesOf(run.root()).size();
        QTRY_VERIFY_WITH_TIMEOUT(lossesOf(run.root()).size() > stepsAtCut + 20, kRunMilliseconds);
        RecordingReporter reporter;
        QVERIFY(correctionsMadeIn(run.root(), reporter).empty());
        server.mend();
        QTRY_VERIFY_WITH_TIMEOUT(window.openRun().problem().isEmpty(), 60'000);
        QTRY_COMPARE(correctionsMadeIn(run.root(), reporter).size(), 1U);
        window.goTo("Monitor");
        window.click("stopButton");
        QTRY_VERIFY_WITH_TIMEOUT(window.shows("resumeButton"), kRunMilliseconds);
        QVERIFY(readFile(window.openRun().folder().events(), 1024 * kMiB) ==
                readFile(run.events(), 1024 * kMiB));

        window.goTo("Runs");
        QTRY_COMPARE(cellText(window, "knownRuns", 0, 1), "Stopped");
        QTRY_VERIFY(window.text("runDetails").endsWith("on disk"));
        window.click("cloneRunButton");
        QTRY_COMPARE(currentPage(window), "Model");
        QCOMPARE(Host::of(window.newRun().options().text("train_file")).name(), "box");
        settle(window);
        QCOMPARE(window.newRun().obstacle(), "");

        window.findChild<QAction*>("tool_export")->trigger();
        window.widget<QLineEdit>("commandField1")->setText((laptop / "exported").c_str());
        window.click("startCommand");
        QTRY_VERIFY_WITH_TIMEOUT(fs::exists(laptop / "exported/export.json"), kRunMilliseconds);
        QVERIFY(readTensors(laptop / "exported/model.safetensors") ==
                readTensors(run.best() / "model.safetensors"));
    }

    void dataOnTheServerIsChosenHeardCorrectedAndSwept() {
        const SshServer server;
        const Scratch there;
        const SoundRecorder speakers;
        const fs::path recordings = writeRecordings(there);
        writeTinyModel(server.home() / "model", tinyConfig(ModelStyle::GroupNorm));
        WindowDriver window(siblingProgram("wavtune"));
        addServer(window);
        window.click("newRunButton");
        QTRY_VERIFY(window.shows("chooseOnHost"));
        window.click("chooseOnHost");
        QTRY_COMPARE(window.widget<QLineEdit>("hostPath")->text(), server.home().c_str());
        window.widget<QLineEdit>("hostPath")->setText(recordings.c_str());
        window.click("chooseHostPath");
        window.activateWindow();
        QTRY_COMPARE_WITH_TIMEOUT(window.text("trainClips"), "15", 30'000);
        QCOMPARE(window.text("trainPath"), "box:" + QString(recordings.c_str()));
        settle(window);
        const auto* clips = window.widget<QTableView>("dataClips");
        const std::string first = cellText(window, "dataClips", 0, 0).toStdString();
        clickCell(clips, 0);
        QTRY_VERIFY(speakers.samples() == asItTravels(recordings / "east" / first));
        window.click("excludeClip");
        QTRY_COMPARE_WITH_TIMEOUT(window.text("trainClips"), "14", 30'000);

        window.goTo("Model");
        typeInto(window, "otherModel", "box:model");
        QTRY_VERIFY(window.text("modelStatus").startsWith("On the server"));
        window.newRun().draft().edit({}, {{"max_steps", 4}, {"warmup_steps", 1}, {"batch_seconds", 2}});
        settle(window);
        window.click("sweepButton");
        QTRY_VERIFY(window.findChild<QWidget*>("sweptValues0"));
        window.widget<QLineEdit>("sweptValues0")->setText("1e-4, fast");
        QVERIFY(!window.widget("startSweep")->isEnabled());
        window.widget<QLineEdit>("sweptValues0")->setText("1e-4, 1e-3");
        window.click("startSweep");
        QTRY_COMPARE_WITH_TIMEOUT(currentPage(window), "Runs", 30'000);
        QTRY_VERIFY_WITH_TIMEOUT(cellText(window, "knownRuns", 0, 1) == "Finished" &&
                                     cellText(window, "knownRuns", 1, 1) == "Finished",
                                 kRunMilliseconds);
        window.findChild<QAction*>("compareSiblings")->trigger();
        QTRY_COMPARE(cellText(window, "comparisonTable", 3, 0), "Rank");

        window.click("openRunButton");
        QTRY_COMPARE(window.text("runState"), "Finished");
        window.goTo("Review");
        window.click("evaluateButton");
        QTRY_VERIFY(window.findChild<QWidget*>("sideStart"));
        window.click("sideStart");
        QTRY_VERIFY2_WITH_TIMEOUT(window.text("reviewNews").contains("The results are in box:"),
                                  qPrintable(window.text("reviewNews")), kRunMilliseconds);
        QTRY_VERIFY(window.widget<QComboBox>("evaluationChooser")->currentText().startsWith("best on"));
        QTRY_COMPARE(window.widget<QTableView>("predictions")->model()->rowCount(), 5);
        QVERIFY(exportScores(window, there / "report.html").startsWith("Wrote"));
    }

    void aServerWithoutWavtuneIsOfferedIt() {
        const SshServer server;
        fs::remove(server.program());
        WindowDriver window;
        QTRY_COMPARE(window.widget<QComboBox>("hostChooser")->count(), 2);
        pick(window, "hostChooser", "Add a server…");
        QTest::keyClicks(window.widget("hostName"), "-oProxyCommand=x");
        window.click("connectHost");
        QTRY_VERIFY(window.text("hostMessage").contains("is not an SSH name"));
        window.widget<QLineEdit>("hostName")->setText("box");
        window.click("connectHost");
        QTRY_VERIFY_WITH_TIMEOUT(window.text("hostMessage").startsWith("box has no wavtune. Install"),
                                 30'000);
        QVERIFY(window.widget("installOnHost")->isEnabled());
        QVERIFY(window.chosenHost().host().isLocal());
    }
};

WAVTUNE_TEST_SUITE(RemoteJourneyTest)

}  // namespace wavtune::test

#include "remote_journey_test.moc"
