#include <QTableView>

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
        window.session().open(config);
        QTRY_COMPARE_WITH_TIMEOUT(window.text("runState"), "Finished", 120'000);

        const QList<double> plotted = window.curve("lossPlot", "raw");
        QCOMPARE(plotted.size(), 12);
        QCOMPARE(std::vector<float>(plotted.begin(), plotted.end()), lossesOf(scratch / "run"));
        QCOMPARE(window.curve("errorPlot", "WER").size(), 2);
        QCOMPARE(window.curve("memoryPlot", "CPU 0").size(), 12);
        QCOMPARE(window.curve("memoryPlot", "CPU 1").size(), 12);
        window.goTo("Review");
        QTRY_COMPARE(window.findChild<QTableView*>()->model()->rowCount(), 7);
    }
};

WAVTUNE_TEST_SUITE(RealRunTest)

}  // namespace wavtune::test

#include "real_run_test.moc"
