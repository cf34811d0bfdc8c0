#include <cmath>
#include <csignal>

#include <unistd.h>

#include <QMimeData>
#include <QScopeGuard>
#include <QTabBar>
#include <QTableView>
#include <QToolButton>

#include "core/commands/demo/demo.h"
#include "core/train/run/event_log.h"
#include "core/train/run/predictions.h"
#include "tests/support/fixtures.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"
#include "tests/ui/stand_in_trainer.h"
#include "tests/ui/window_driver.h"

namespace wavtune::test {

class MonitorTest : public QObject {
    Q_OBJECT

    static constexpr int64_t kGiB = 1024 * kMiB;

    static fs::path writeConfig(const Scratch& scratch, int steps) {
        return scratch.write("config.json", toLine({{"output_dir", scratch / "run"}, {"max_steps", steps}}));
    }

    static void writeOlderRun(const Scratch& scratch) {
        EventWriter events(scratch.write("run/events.jsonl", ""));
        events.write(StartEvent{0, 1, "older", {"CPU"}});
        events.write(StepEvent{.step = 1, .loss = 9});
        events.write(EndEvent{"finished"});
    }

    static void holdTrainer() {
        fs::create_directories(cacheFolder());
        writeFileAtomically(standInHoldFile(), "");
    }

private slots:
    void aFinishedRunShowsClipsAndSaysWhatItsScoreMeans() {
        const Scratch scratch;
        const RunFolder run(scratch.path());
        writePredictions(run.predictions(),
                         {{.audio = "/a.wav", .text = "<b>a cat", .predictedText = "a hat"},
                          {.audio = "/b.wav", .text = "seen", .isTrainedOn = true}});
        EventWriter events(run.events());
        events.write(StartEvent{0, 1000, "base", {"CPU"}});
        for (const auto& [step, loss] : {std::pair(1, 10), {20, 9}, {40, 8}}) {
            events.write(StepEvent{.step = step, .loss = static_cast<double>(loss)});
        }
        events.write(
            EvalEvent{.step = 40, .loss = 8, .wer = 0.5, .cer = 0.2, .predictions = "predictions.jsonl"});
        events.write(EndEvent{"finished"});
        WindowDriver window;
        window.openRun().open(run.root());
        const QAbstractItemModel* clips = window.widget<QTableView>("sampleClips")->model();
        QTRY_COMPARE(clips->rowCount(), 2);
        QVERIFY(clips->index(0, 1).data() == "<b>a cat" && clips->index(1, 1).data() == "a hat");
        VERIFY_CONTAINS(window.text("runOutcome").toStdString(),
                        "20 errors in 100 letters, and 50 in 100 words. That makes a rough draft");
        QVERIFY(window.shows("memoryPlot") && !window.shows("memoryBars"));
        const QCustomPlot* loss = window.plot("lossPlot");
        QVERIFY(loss->xAxis->range().upper < 42 && loss->yAxis->range().lower > 7);
        QCOMPARE(loss->xAxis->label(), "Step");
    }

    void cleanup() { fs::remove(standInHoldFile()); }

    void plotsGrowWithTheLog() {
        const Scratch scratch;
        EventWriter events(scratch / "events.jsonl");
        events.write(StartEvent{0, 10, "base", {"GPU 0", "<i>GPU 1</i>"}});
        WindowDriver window;
        window.openRun().open(scratch.path());
        QTRY_VERIFY(window.text("runStatus").startsWith("Step 0 of 10"));

        for (int step = 1; step <= 2; ++step) {
            events.write(StepEvent{.step = step, .loss = 6.0 / step});
            events.write(MemoryEvent{.step = step, .rank = 0, .peak = step * kGiB, .limit = 16 * kGiB});
            events.write(MemoryEvent{.step = step, .rank = 1, .peak = 5 * kGiB, .limit = 16 * kGiB});
            events.write(EvalEvent{.step = step, .loss = 4, .wer = 0.25 * step, .cer = 0.125});
            QTRY_COMPARE(window.curve("errorPlot", "WER").size(), step);
        }
        QCOMPARE(window.curve("lossPlot", "raw"), (QList<double>{6, 3}));
        QCOMPARE(window.curve("lossPlot", "evaluation"), (QList<double>{4, 4}));
        QCOMPARE(window.curve("errorPlot", "CER"), (QList<double>{12.5, 12.5}));
        QCOMPARE(window.curve("memoryPlot", "GPU 0"), (QList<double>{1, 2}));
        QCOMPARE(window.curve("memoryPlot", "<i>GPU 1</i>"), (QList<double>{5, 5}));
        QCOMPARE(window.curve("memoryPlot", "limit"), (QList<double>{16, 16}));
        QVERIFY(window.widget("memoryPlot")->findChild<QLabel*>("legend")->text().contains("&lt;i&gt;GPU"));
        QVERIFY(window.widget("memoryBars")->accessibleDescription().contains("GPU 0: 2.0 GiB of 16.0 GiB"));
        QVERIFY(window.text("runStatus").contains("best WER 25.0 % at step 1"));

        events.warning("97 % of the frames are blank");
        const auto* notices = window.widget<QListWidget>("notices");
        QTRY_COMPARE(notices->count(), 1);
        QVERIFY(notices->item(0)->text().endsWith("Warning: 97 % of the frames are blank"));
    }

    void sampledDevicesArePlottedFromBeforeTheFirstStep() {
        const Scratch scratch;
        EventWriter events(scratch / "events.jsonl");
        events.write(StartEvent{0, 10, "base", {"GPU 2 (Tesla T4)"}});
        events.write(UsageEvent{.own = kGiB, .others = 3 * kGiB, .limit = 16 * kGiB, .load = 0.25});
        WindowDriver window;
        window.openRun().open(scratch.path());
        QTRY_COMPARE(window.curve("memoryPlot", "GPU 2"), QList<double>{1});

        events.write(StepEvent{1, 0.1, 6, 0.001, 7, 30, 2, 0.5});
        events.write(MemoryEvent{1, 0, kGiB, kGiB, 2 * kGiB, 3 * kGiB, 7 * kGiB, 16 * kGiB, 1.2, 0.6, 0.2});
        events.write(UsageEvent{.own = 8 * kGiB, .others = 3 * kGiB, .limit = 16 * kGiB, .load = 0.75});
        QTRY_COMPARE(window.curve("memoryPlot", "GPU 2"), (QList<double>{1, 8}));
        QVERIFY(window.plot("memoryPlot")->yAxis->range().contains(16));
        QCOMPARE(
            window.widget("memoryBars")->accessibleDescription(),
            "GPU 2 (Tesla T4): 8.0 GiB of 16.0 GiB (weights 1.0 GiB, gradients 1.0 GiB, optimizer 2.0 GiB, "
            "activations 3.0 GiB, overhead 1.0 GiB, other processes 3.0 GiB)");

        auto* tabs = window.widget<QTabBar>("monitorViews");
        QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(1).center());
        QCOMPARE(window.curve("learningRatePlot", "rate"), QList<double>{0.001});
        QCOMPARE(window.curve("gradientNormPlot", "raw"), QList<double>{7});
        QCOMPARE(window.curve("blankPlot", "raw"), QList<double>{50});
        QCOMPARE(window.curve("speedPlot", "raw"), QList<double>{15});
        QCOMPARE(window.curve("loadPlot", "GPU 2"), (QList<double>{25, 75}));
        QVERIFY(window.widget("timeBars")
                    ->accessibleDescription()
                    .endsWith("(compute 60 %, communication 30 %, waiting for data 10 %)"));

        events.write(ProfileEvent{1, {{"layers, forward", 1.5}, {"optimizer", 0.5}}});
        QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(2).center());
        QVERIFY(window.widget("profileBars")->isVisible());
        QTRY_VERIFY(
            window.widget("profileBars")->accessibleDescription().contains("optimizer: 500.0 ms, 25.0 %"));
    }

    void aLongRunFillsEveryPlot() {
        const Scratch scratch;
        std::string log = R"({"event": "start", "total_steps": 30000, "devices": ["CPU"]})"
                          "\n";
        for (int step = 1; step <= 30000; ++step) {
            log += R"({"event": "step", "loss": 2, "step": )" + std::to_string(step) + "}\n";
        }
        scratch.write("events.jsonl", log + R"({"event": "eval", "step": 30000, "eval_wer": 0.5})"
                                            "\n");
        WindowDriver window;
        window.openRun().open(scratch.path());
        QTRY_COMPARE_WITH_TIMEOUT(window.curve("errorPlot", "WER"), QList<double>{50}, 30'000);
        QVERIFY(window.curve("lossPlot", "raw").size() > 100 &&
                window.curve("lossPlot", "raw").size() < 2000);
    }

    void routineLinesNeverPushAWarningOutOfTheLog() {
        const Scratch scratch;
        EventWriter events(scratch / "events.jsonl");
        events.write(StartEvent{0, 10, "base", {"CPU"}});
        events.warning("<b>x</b>");
        WindowDriver window;
        window.openRun().open(scratch.path());
        const auto* log = window.widget<QListWidget>("notices");
        QTRY_COMPARE(log->count(), 1);
        for (int step = 1; step <= 600; ++step) {
            events.write(CheckpointEvent{step, std::to_string(step)});
        }
        QTRY_VERIFY(log->item(log->count() - 1)->text().endsWith("Saved 600."));
        QCOMPARE(log->count(), 201);
        QVERIFY(log->item(0)->text().endsWith("Warning: <b>x</b>"));
        window.click("onlyWarnings");
        QVERIFY(!log->item(0)->isHidden() && log->item(1)->isHidden());
    }

    void aNewWindowFindsTheRunThatIsGoingEvenWhileItPrepares() {
        const Scratch scratch;
        ScopedEnvironment environment;
        environment.set("WAVTUNE_STATE", scratch / "state");
        Options options;
        options.set("output_dir", scratch / "run");
        options.set("max_steps", 100000);
        holdTrainer();
        {
            WindowDriver first;
            first.openRun().start(options);
            QTRY_COMPARE(first.text("runState"), "Preparing");
        }
        WindowDriver window;
        window.openRun().reattach();
        QTRY_COMPARE(window.text("runStatus"), "Reading audio headers: 2 of 2");
        fs::remove(standInHoldFile());
        QTRY_VERIFY(window.shows("saveButton"));

        window.click("saveButton");
        QTRY_COMPARE(RunFolder(scratch / "run").checkpointSteps().size(), 1U);
        QTRY_VERIFY(window.widget("saveButton")->isEnabled());
        QCOMPARE(window.text("runState"), "Running");
        window.click("stopButton");
        QTRY_VERIFY(window.shows("resumeButton"));
    }

    void wildValuesLeaveThePlotsReadable() {
        const Scratch scratch;
        EventWriter events(scratch / "events.jsonl");
        events.write(StartEvent{0, 4, std::string(3000, 'm'), {"CPU"}});
        int64_t step = 0;
        for (const double loss : {2.0, std::nan(""), 1e308, 1.0}) {
            events.write(StepEvent{.step = ++step, .loss = loss});
        }
        events.write(MemoryEvent{.step = 4, .peak = kGiB, .limit = 128 * kGiB});
        events.write(EvalEvent{.step = 4, .loss = INFINITY, .wer = NAN, .cer = NAN});
        events.write(ErrorEvent{{std::string(300, 'e')}});
        events.write(EndEvent{"failed", 1});
        WindowDriver window;
        window.openRun().open(scratch.path());
        QTRY_COMPARE(window.text("runState"), "Failed");
        QCOMPARE(window.text("runProblem"), QString(300, 'e'));
        QCOMPARE(window.curve("lossPlot", "raw"), (QList<double>{2, 1}));
        QVERIFY(window.plot("lossPlot")->yAxis->range().upper < 3);
        QVERIFY(window.plot("memoryPlot")->yAxis->range().upper < 2);
        QVERIFY(window.minimumSizeHint().width() <= 1280 && window.minimumSizeHint().height() <= 680);
    }

    void aRunStopsResumesAndOutlivesTheWindow() {
        const Scratch scratch;
        const RunFolder run(scratch / "run");
        {
            WindowDriver first;
            first.openRun().open(writeConfig(scratch, 100000));
            QTRY_VERIFY(first.curve("lossPlot", "raw").size() > 2);
            QCOMPARE(first.text("runState"), "Running");
            QVERIFY(first.text("runStatus").contains(" left"));
        }
        const int pid = run.owner().value();
        QCOMPARE(getsid(pid), pid);

        WindowDriver window;
        window.openRun().open(run.config());
        QTRY_COMPARE(window.text("runState"), "Running");
        QCOMPARE(run.owner(), pid);
        window.click("stopButton");
        QTRY_VERIFY(window.shows("resumeButton"));
        QCOMPARE(window.text("runState"), "Stopped");
        const QList<double> beforeResume = window.curve("lossPlot", "raw");

        window.click("resumeButton");
        QTRY_VERIFY(window.curve("lossPlot", "raw").endsWith(1));
        QCOMPARE(window.curve("lossPlot", "raw").first(beforeResume.size()), beforeResume);
        window.click("stopButton");
        QTRY_VERIFY(window.shows("resumeButton"));
    }

    void aKilledRunIsACrashAndItsLostStepsAreRedone() {
        const Scratch scratch;
        WindowDriver window;
        window.openRun().open(writeConfig(scratch, 100000));
        QTRY_VERIFY(window.curve("lossPlot", "raw").contains(2));
        kill(RunFolder(scratch / "run").owner().value(), SIGKILL);
        QTRY_COMPARE(window.text("runState"), "Crashed");
        QVERIFY(window.text("runProblem").contains("killed"));

        window.click("resumeButton");
        QTRY_VERIFY(window.curve("lossPlot", "raw").contains(1));
        QVERIFY(!window.curve("lossPlot", "raw").contains(2));
        QVERIFY(!window.shows("runProblem"));
        window.click("stopButton");
        QTRY_VERIFY(window.shows("resumeButton"));
    }

    void anOlderRunInTheFolderNeverPassesForTheNewOne() {
        const Scratch scratch;
        writeOlderRun(scratch);
        holdTrainer();
        WindowDriver window;
        window.openRun().open(writeConfig(scratch, 100000));
        QTRY_COMPARE(window.text("runStatus"), "Reading audio headers: 2 of 2");
        QCOMPARE(window.text("runState"), "Preparing");
        QVERIFY(window.curve("lossPlot", "raw").empty());

        fs::remove(standInHoldFile());
        QTRY_VERIFY(window.curve("lossPlot", "raw").size() > 1);
        QCOMPARE(window.curve("lossPlot", "raw").first(2), (QList<double>{2, 2}));
        window.click("stopButton");
        QTRY_VERIFY(window.shows("resumeButton"));
    }

    void aRunCanBeStoppedWhileItPrepares() {
        const Scratch scratch;
        holdTrainer();
        WindowDriver window;
        window.openRun().open(writeConfig(scratch, 5));
        QTRY_VERIFY(window.text("runStatus").startsWith("Reading audio"));
        window.click("stopButton");
        QTRY_COMPARE(window.text("runState"), "Stopped");
        QVERIFY(!window.shows("resumeButton") && !window.shows("runProblem"));
    }

    void aStartThatFailsShowsItsCause() {
        const Scratch scratch;
        writeOlderRun(scratch);
        WindowDriver window;
        window.openRun().open(writeConfig(scratch, 13));
        QTRY_COMPARE(window.text("runState"), "Failed");
        QCOMPARE(window.text("runProblem"), "<b>train.csv</b> has no usable clip");
        QCOMPARE(window.widget<QLabel>("runProblem")->textFormat(), Qt::PlainText);
        QVERIFY(!window.shows("resumeButton"));
    }

    void whatCannotBeOpenedIsRefusedOnTheStartPage() {
        const Scratch scratch;
        WindowDriver window(scratch / "no-wavtune");
        const std::vector<std::pair<fs::path, QString>> cases = {
            {scratch / "absent", "does not exist"},
            {scratch.path(), "is not a run folder"},
            {scratch.write("empty.json", "{}"), "output_dir"},
            {writeConfig(scratch, 5), "cannot start"},
        };
        for (const auto& [path, cause] : cases) {
            window.goTo("Monitor");
            window.openRun().open(path);
            QTRY_VERIFY2(window.text("refusal").contains(cause), qPrintable(cause));
        }
    }

    void aDroppedFolderOpens() {
        const Scratch scratch;
        writeOlderRun(scratch);
        WindowDriver window;
        QMimeData dragged;
        dragged.setUrls({QUrl::fromLocalFile((scratch / "run/").c_str())});
        QDragEnterEvent enter({9, 9}, Qt::CopyAction, &dragged, Qt::LeftButton, {});
        QDropEvent drop({9, 9}, Qt::CopyAction, &dragged, Qt::LeftButton, {});
        QApplication::sendEvent(&window, &enter);
        QApplication::sendEvent(&window, &drop);
        QTRY_COMPARE(window.text("runState"), "Finished");
        QCOMPARE(window.windowTitle(), "run – wavtune");
    }

    void theDemoEndsOnItsScoresAndCredit() {
        WindowDriver window;
        window.click("demoButton");
        QTRY_COMPARE(window.text("werChange"), "95.0 % → 40.0 %");
        QCOMPARE(window.text("cerChange"), "35.0 % → 12.5 %");
        VERIFY_CONTAINS(window.text("demoCredit").toStdString(), kDemoCredit);
        QTRY_COMPARE(window.text("beforeText"), "chow");
        QTRY_COMPARE(window.widget("alignment")->accessibleDescription(), "ciao");
    }

    void coloursFollowThePalette() {
        const Scratch scratch;
        writeOlderRun(scratch);
        WindowDriver window;
        window.openRun().open(scratch / "run");
        QTRY_COMPARE(window.text("runState"), "Finished");
        const auto lightness = [&] {
            return window.grab()
                .toImage()
                .scaled(1, 1, {}, Qt::SmoothTransformation)
                .pixelColor(0, 0)
                .lightness();
        };
        QVERIFY(lightness() > 200);

        const auto restore =
            qScopeGuard([light = QApplication::palette()] { QApplication::setPalette(light); });
        QPalette dark(QColor(50, 50, 50));
        dark.setColor(QPalette::Base, QColor(35, 35, 35));
        QApplication::setPalette(dark);
        QTRY_VERIFY(lightness() < 50);
    }
};

WAVTUNE_TEST_SUITE(MonitorTest)

}  // namespace wavtune::test

#include "monitor_test.moc"
