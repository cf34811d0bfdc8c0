#include <csignal>

#include <QAction>
#include <QLineEdit>
#include <QMenu>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QTableWidget>

#include "core/base/folders.h"
#include "core/launch/queue/run_queue.h"
#include "core/train/run/checkpoint.h"
#include "core/train/run/known_runs.h"
#include "tests/support/fixtures.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"
#include "tests/ui/window_driver.h"
#include "ui/pages/runs/run_list.h"
#include "ui/pages/runs/runs_page.h"

namespace wavtune::test {

class RunsTest : public QObject {
    Q_OBJECT

    /// With a list of runs and a queue of its own.
    struct RunsHome : Scratch {
        RunsHome() { environment.set("WAVTUNE_STATE", path() / "state"); }

        void addRun(const std::string& name, const std::string& status, double wer, Json settings) const {
            settings.update({{"output_dir", path() / name}, {"max_steps", 100000}});
            write(name + "/run.json", toLine(settings));
            write(name + "/checkpoint-2/model.safetensors", "");
            EventWriter events(path() / name / "events.jsonl");
            events.write(StartEvent{0, 100000, "base", {"CPU"}});
            for (int step = 1; step <= 2; ++step) {
                events.write(StepEvent{.step = step, .loss = 8 * wer});
                events.write(EvalEvent{.step = step, .loss = 1, .wer = wer * step, .cer = 0.0625});
            }
            events.write(EndEvent{status});
            RecordingReporter reporter;
            rememberRun({path() / name}, reporter);
        }

        Options optionsFor(const std::string& name, int steps) const {
            Options options;
            options.set("output_dir", path() / name);
            options.set("devices", "cpu");
            options.set("max_steps", steps);
            return options;
        }

        ScopedEnvironment environment;
    };

    /// A line per row, with `|` after each of its first `columns` cells.
    static QString cellsOf(const WindowDriver& window, const QString& table, int columns) {
        const QAbstractItemModel* model = window.widget<QTableView>(table)->model();
        QString text;
        for (int row = 0; row < model->rowCount(); ++row) {
            for (int column = 0; column < std::min(columns, model->columnCount()); ++column) {
                text += model->index(row, column).data().toString() + '|';
            }
            text += '\n';
        }
        return text;
    }

private slots:
    void runsAreListedAndTickedOnesCompared() {
        const RunsHome home;
        WindowDriver window;
        window.goTo("Runs");
        QTRY_VERIFY(window.text("runsHint").startsWith("No run is known"));
        window.goTo("Monitor");
        home.addRun("old", "failed", 0.5, {{"seed", 7}});
        home.addRun("=1+1", "stopped", 0.25, {{"learning_rate", 0.001}});
        home.addRun("<b>x", "finished", 0.125, {{"learning_rate", 0.002}});
        WindowDriver later;
        later.goTo("Runs");
        QTRY_COMPARE(cellsOf(later, "knownRuns", 4),
                     "<b>x|Finished|2 of 100000|12.5 %|\n=1+1|Stopped|2 of 100000|25.0 %|\nold|Failed|2 of "
                     "100000|50.0 %|\n");
        QCOMPARE(cellsOf(later, "comparisonTable", 9),
                 "Best WER|12.5 %|25.0 %|\nBest CER|6.3 %|6.3 %|\nBest evaluation "
                 "loss|1|1|\nlearning_rate|0.002|0.001|\n");
        QCOMPARE(later.curve("comparisonPlot", "<b>x"), (QList<double>{12.5, 25}));
        auto* table = later.widget<QTableView>("knownRuns");
        QVERIFY(table->model()->index(0, 0).data(Qt::ToolTipRole).toString().contains("&lt;b&gt;x"));

        table->setFocus();
        QTest::keyClick(table, Qt::Key_Down);
        QTest::keyClick(table, Qt::Key_Down);
        QTest::keyClick(table, Qt::Key_Space);
        QVERIFY(cellsOf(later, "comparisonTable", 9).endsWith("seed|42|42|7|\n"));
        later.widget<QComboBox>("comparedMeasure")->setCurrentText("Training loss");
        QCOMPARE(later.curve("comparisonPlot", "old"), (QList<double>{4, 4}));

        later.findChild<QAction*>("forgetRun")->trigger();
        QTRY_COMPARE(table->model()->rowCount(), 2);
        QVERIFY(fs::exists(home / "old/events.jsonl"));
        table->setFocus();
        QTest::keyClick(table, Qt::Key_Return);
        QTRY_COMPARE(later.text("runState"), "Finished");
    }

    void aCloneAndARunFromACheckpointGetAFreshFolder() {
        const RunsHome home;
        home.addRun("run", "finished", 0.25, {{"learning_rate", 0.001}, {"model_name_or_path", "org/base"}});
        WindowDriver window;
        std::vector<Options> drafts;
        connect(window.widget<RunsPage>("runsPage"), &RunsPage::draftRequested, &window,
                [&drafts](const Options& options) { drafts.push_back(options); });
        window.goTo("Runs");
        QTRY_VERIFY(window.shows("cloneRunButton"));
        QCOMPARE(window.widget<QPushButton>("resumeRunButton")->text(), "Train &longer…");
        window.click("cloneRunButton");
        QTRY_COMPARE(drafts.size(), 1U);
        QCOMPARE(drafts[0].text("model_name_or_path"), "org/base");
        QCOMPARE(drafts[0].text("output_dir"), home / "run-2");

        home.write("run-2/notes.txt", "");
        window.goTo("Runs");
        window.click("branchRunButton");
        auto* menu = window.widget<QMenu>("startingModels");
        QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(menu->actions().at(0)).center());
        QTRY_COMPARE(drafts.size(), 2U);
        QCOMPARE(drafts[1].text("model_name_or_path"), home / "run/checkpoint-2");
        QCOMPARE(drafts[1].text("output_dir"), home / "run-3");
        QCOMPARE(drafts[1].number("learning_rate"), 0.001);
    }

    void aRunIsNamedFreedAndBinned() {
        const RunsHome home;
        home.addRun("first", "stopped", 0.25, Json::object());
        home.addRun("second", "finished", 0.25, {{"model_name_or_path", home / "first/checkpoint-1"}});
        for (const std::string checkpoint :
             {"first/checkpoint-1", "first/checkpoint-2", "first/checkpoint-3", "first/checkpoint-4"}) {
            home.write(checkpoint + "/model.safetensors", std::string(kMiB, 'w'));
            writeTrainingState(home / checkpoint, {});
        }
        home.write("first/checkpoint-3/my notes.txt", "");
        home.write("first/review/scores.jsonl", R"({"audio_filepath": "/a.wav", "corrected_text": "b"})");
        WindowDriver window;
        const auto trigger = [&window](const char* name) {
            auto* action = window.findChild<QAction*>(name);
            return QTest::qWaitFor([action] { return action->isEnabled(); }) && (action->trigger(), true);
        };
        window.openRun().open(home / "first");
        QTRY_COMPARE(window.text("runState"), "Stopped");
        window.goTo("Runs");
        QTRY_COMPARE(cellsOf(window, "knownRuns", 1), "second|\nfirst|\n");
        window.widget<QTableView>("knownRuns")->selectRow(1);

        QVERIFY(trigger("labelRun"));
        window.widget<QLineEdit>("runName")->setText("<i>Baseline");
        window.widget<QPlainTextEdit>("runNote")->setPlainText("no masks");
        window.click("saveRunLabel");
        QTRY_COMPARE(cellsOf(window, "knownRuns", 1), "second|\n<i>Baseline|\n");
        QTRY_COMPARE(window.text("runDetails"), "4 MiB on disk  ·  no masks");

        QVERIFY(trigger("freeCheckpoints"));
        window.click("agreeToChange");
        QTRY_COMPARE(RunFolder(home / "first").checkpointSteps(), (std::vector<int64_t>{1, 3, 4}));
        QTRY_VERIFY(window.findChild<QMessageBox*>() == nullptr &&
                    window.text("runDetails").startsWith("3 MiB"));

        QVERIFY(trigger("binRun"));
        QTRY_VERIFY(window.findChild<QMessageBox*>());
        const std::string question = window.findChild<QMessageBox*>()->text().toStdString();
        VERIFY_CONTAINS(question, "corrections of its clips: 1");
        VERIFY_CONTAINS(question, (home / "second").string());
        window.click("agreeToChange");
        QTRY_COMPARE(cellsOf(window, "knownRuns", 1), "second|\n");
        QVERIFY(
            fs::exists(entriesIn(expandHome("~/.local/share/Trash/files")).at(0) / "review/scores.jsonl"));
    }

    void aListedRunResumes() {
        const RunsHome home;
        home.addRun("run", "stopped", 0.25, Json::object());
        WindowDriver window;
        window.goTo("Runs");
        QTRY_VERIFY(window.shows("resumeRunButton") && window.widget("resumeRunButton")->isEnabled());
        window.click("resumeRunButton");
        QTRY_VERIFY(window.curve("lossPlot", "raw").size() > 2);
        QCOMPARE(window.curve("lossPlot", "raw").first(3), (QList<double>{2, 2, 1}));
        window.click("stopButton");
        QTRY_COMPARE(window.text("runState"), "Stopped");
    }

    void theQueueOutlivesTheWindow() {
        const RunsHome home;
        {
            WindowDriver window;
            window.openRun().start(home.optionsFor("long", 100000));
            QTRY_COMPARE(window.text("runState"), "Running");
            for (const char* name : {"dropped", "next"}) {
                window.openRun().enqueue(home.optionsFor(name, 3));
                QTRY_VERIFY(
                    cellsOf(window, "queuedRuns", 3).contains(name + QString("|devices: cpu|Waiting")));
            }
            window.click("queueRemoveButton");
            QTRY_COMPARE(cellsOf(window, "queuedRuns", 1), "next|\n");
        }
        const RunProcess runner = readQueue().runner;
        QVERIFY(!fs::exists(home / "next"));
        QVERIFY(knownRunIn(home / "long").process.signal(SIGTERM));
        QTRY_VERIFY_WITH_TIMEOUT(!runner.isAlive(), 30'000);

        WindowDriver window;
        window.goTo("Runs");
        QTRY_COMPARE(cellsOf(window, "knownRuns", 2), "next|Finished|\nlong|Stopped|\n");
        QVERIFY(!window.shows("queueCard"));
    }
};

WAVTUNE_TEST_SUITE(RunsTest)

}  // namespace wavtune::test

#include "runs_test.moc"
