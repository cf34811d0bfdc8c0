#include <csignal>

#include <QScopeGuard>
#include <QTableView>

#include "core/train/run/known_runs.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/support/tiny_model.h"
#include "tests/support/wavtune_process.h"
#include "tests/ui/window_driver.h"

namespace wavtune::test {

/// The window over the real trainer; the other suites use a stand-in.
class RealRunTest : public QObject {
    Q_OBJECT

private slots:
    void aConfigTrainsOnTwoRanksAndCanBeReviewed() {
        if (!fs::exists(siblingProgram("wavtune-worker"))) {
            QSKIP("this build has no worker");
        }
        const Scratch scratch;
        writeTinyModel(scratch / "model", tinyConfig(ModelStyle::GroupNorm));
        writeTinyCorpus(scratch / "corpus", 7);
        const fs::path config = scratch.write("config.json", R"({
            "model_name_or_path": "model", "train_file": "corpus/clips.jsonl", "eval_file": "corpus/clips.jsonl",
            "output_dir": "run", "devices": "cpu:2", "max_steps": 12, "eval_steps": 6})");
        WindowDriver window(siblingProgram("wavtune"));
        window.openRun().open(config);
        QTRY_COMPARE_WITH_TIMEOUT(window.text("runState"), "Finished", 120'000);

        const QList<double> plotted = window.curve("lossPlot", "raw");
        QCOMPARE(plotted.size(), 12);
        QCOMPARE(std::vector<float>(plotted.begin(), plotted.end()), lossesOf(scratch / "run"));
        QCOMPARE(window.curve("errorPlot", "WER").size(), 2);
        QVERIFY(!window.curve("memoryPlot", "CPU 0").empty());
        QVERIFY(!window.curve("memoryPlot", "CPU 1").empty());
        window.goTo("Review");
        QTRY_COMPARE(window.widget<QTableView>("predictions")->model()->rowCount(), 7);
    }

    void aReopenedWindowShowsAKilledWorkerAndResumes() {
        if (!fs::exists(siblingProgram("wavtune-worker"))) {
            QSKIP("this build has no worker");
        }
        const Scratch scratch;
        writeTinyModel(scratch / "model", tinyConfig(ModelStyle::GroupNorm));
        const RunFolder run(scratch / "run");
        const auto endRun = qScopeGuard([&run] { knownRunIn(run.root()).process.signal(SIGKILL); });
        Options options;
        options.set("model_name_or_path", scratch / "model");
        options.set("train_file", writeTinyCorpus(scratch / "corpus", 7));
        options.set("output_dir", run.root());
        options.set("devices", "cpu:2");
        options.set("max_steps", 1000000);
        options.set("save_strategy", "no");
        {
            WindowDriver first(siblingProgram("wavtune"));
            first.openRun().start(options);
            QTRY_VERIFY_WITH_TIMEOUT(!first.curve("lossPlot", "raw").empty(), 120'000);
        }
        WindowDriver window(siblingProgram("wavtune"));
        window.openRun().reattach();
        QTRY_COMPARE(window.text("runState"), "Running");
        window.click("saveButton");
        QTRY_VERIFY_WITH_TIMEOUT(!window.openRun().isSaving(), 60'000);
        QVERIFY(!run.checkpointSteps().empty());

        QCOMPARE(kill(childrenOf(run.owner().value()).at(0), SIGKILL), 0);
        QTRY_VERIFY_WITH_TIMEOUT(window.shows("resumeButton"), 60'000);
        QCOMPARE(window.text("runState"), "Failed");
        QVERIFY2(window.text("runProblem").contains("rank 0", Qt::CaseInsensitive),
                 qPrintable(window.text("runProblem")));

        const int64_t saved = run.checkpointSteps().back();
        window.click("resumeButton");
        const RunHistory& history = window.openRun().history();
        QTRY_VERIFY_WITH_TIMEOUT(history.start().step == saved && history.currentStep() > saved, 120'000);
        QVERIFY(!window.shows("runProblem"));
        window.click("stopButton");
        QTRY_COMPARE_WITH_TIMEOUT(window.text("runState"), "Stopped", 60'000);
    }
};

WAVTUNE_TEST_SUITE(RealRunTest)

}  // namespace wavtune::test

#include "real_run_test.moc"
