#include <QCheckBox>

#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"
#include "tests/ui/setup_driver.h"

namespace wavtune::test {

/// Over the stand-in driver: four 16 GiB GPUs, of which GPU 1 is busy.
class DevicesPageTest : public QObject {
    Q_OBJECT

    struct WindowWithGpus : WindowDriver {
        WindowWithGpus()
            : WindowDriver(fs::read_symlink("/proc/self/exe"), siblingProgram("stand_ins") / kNvmlLibrary) {}

        void tick(int gpu) {
            QTest::keyClick(widget(QString("gpu%1").arg(gpu)), Qt::Key_Space);
            settle(*this);
        }

        QString ticked() const {
            QString boxes;
            for (int gpu = 0; const auto* box = findChild<QCheckBox*>(QString("gpu%1").arg(gpu)); ++gpu) {
                boxes += box->isChecked() ? 'x' : '-';
            }
            return boxes;
        }
    };

private slots:
    void initTestCase() { qunsetenv("CUDA_VISIBLE_DEVICES"); }

    void eachCardShowsItsFactsAndTheIdleOnesAreChosen() {
        const Scratch scratch;
        WindowWithGpus window;
        dropData(window, writeRecordings(scratch));
        window.goTo("Devices");
        QCOMPARE(window.ticked(), "x-xx");
        QCOMPARE(window.text("gpuState0"), "idle");  // though a remote desktop computes there
        QCOMPARE(window.text("gpuState1"), "busy");
        QCOMPARE(window.text("gpuMemory1"), "6.0 GiB free of 16.0 GiB");
        QVERIFY(window.text("gpuProcesses1").contains("4242 (9.0 GiB)"));
        QVERIFY(window.text("gpuLoad1").contains(QRegularExpression(R"(load \d+ %.*\d+ °C.*\d+ of \d+ W)")));
        QVERIFY(!window.text("gpuLoad3").contains('W'));
        QCOMPARE(window.text("launchStatus"), "7.5 s of speech  ·  XLS-R  ·  3,000 updates  ·  3 GPUs");

        window.click("cpuDevices");
        settle(window);
        QCOMPARE(window.ticked(), "----");
        QCOMPARE(window.text("launchStatus"), "7.5 s of speech  ·  w2v-BERT 2.0  ·  1,000 updates  ·  CPU");
    }

    void tickingMoreGpusKeepsTheUpdate() {
        const Scratch scratch;
        writeRecordings(scratch);
        WindowWithGpus window;
        dropData(window, scratch.write("config.json", R"({"train_file": "recordings", "devices": "0",
            "per_device_train_batch_size": 2, "gradient_accumulation_steps": 2, "num_train_epochs": 10})"));
        window.goTo("Devices");
        const Options& options = window.newRun().options();
        const auto shown = [&] { return window.text("clipsPerUpdate") + "; " + window.text("totalUpdates"); };
        const QString exact =
            "Clips per update: 4, with about 2.0 s of speech; Updates in all: 50, or 10.0 epochs";
        QCOMPARE(shown(), exact);
        window.tick(2);
        QCOMPARE(options.text("devices"), "0,2");
        QCOMPARE(
            options.integer("per_device_train_batch_size") * options.integer("gradient_accumulation_steps"),
            2);
        QCOMPARE(shown(), exact);
        window.tick(3);  // Three GPUs cannot share four clips evenly.
        QCOMPARE(shown(),
                 "Clips per update: about 4, with 2.0 s of speech; Updates in all: 50, or 10.0 epochs");
        press(window, "Ctrl+Z");
        settle(window);
        QCOMPARE(window.ticked(), "x-x-");
        QCOMPARE(shown(), exact);
    }

    void aClusterJobIsAdvisedAsForGpus() {
        const Scratch scratch;
        WindowDriver window;
        dropData(window, writeRecordings(scratch));
        window.goTo("Devices");
        window.newRun().draft().set("slurm_minutes", 60);
        QTRY_VERIFY(window.shows("cluster_slurm_partition"));
        QTRY_COMPARE(window.newRun().options().text("model_name_or_path"), startingPoints().modelForGpus);
        QTRY_VERIFY(window.text("launchStatus").endsWith("a Slurm job"));
        window.widget<QCheckBox>("submitsToSlurm")->click();
        QCOMPARE(window.newRun().options().integer("slurm_minutes"), 0);
    }

    void thePlanFollowsTheOptions() {
        const Scratch scratch;
        WindowWithGpus window;
        dropData(window, writeRecordings(scratch));
        window.newRun().draft().set("zero_stage", "0");
        window.goTo("Devices");
        QTRY_COMPARE(window.text("planVerdict"), "It fits.");
        QVERIFY(!window.text("planReasons").contains("ZeRO") && !window.shows("cpuRanks"));
        window.widget<QComboBox>("assumedGpus")->setEditText("5x80GiB");
        QTRY_COMPARE(window.widget("planBars")->accessibleDescription().count("of 80.0 GiB"), 5);
        window.widget<QComboBox>("assumedGpus")->setEditText({});
        window.widget<QCheckBox>("deviceDetails")->click();
        QTRY_VERIFY2(window.text("planVerdict").startsWith("It fits: fp16"),
                     qPrintable(window.text("planVerdict")));
        // Adam keeps two fp32 moments for each of XLS-R's 311 M trained weights: 2.3 GiB, or 3.5 with a
        // master copy.
        const auto bars = [&] { return window.widget("planBars")->accessibleDescription(); };
        QVERIFY2(bars().count(QRegularExpression("optimizer (2.3|3.5) GiB")) == 3, qPrintable(bars()));

        window.newRun().draft().set("memory_limit", "1GiB");
        QTRY_VERIFY(window.text("planVerdict").contains("is short of"));
        QCOMPARE(bars().count("of 1.0 GiB"), 3);
    }

    void onlyVisibleGpusAreOfferedAndMatchedByUuid() {
        ScopedEnvironment environment;
        environment.set("CUDA_VISIBLE_DEVICES", "3,GPU-2");
        WindowWithGpus window;
        window.newRun().draft().set("devices", "GPU-2");
        window.goTo("Devices");
        settle(window);
        QCOMPARE(window.ticked(), "-x");
        QVERIFY(window.widget<QCheckBox>("gpu0")->text().startsWith("GPU 3"));
        window.tick(0);
        QCOMPARE(window.newRun().options().text("devices"), "0,1");

        window.newRun().draft().set("devices", "2");
        settle(window);
        QVERIFY(window.text("devicesProblem").contains("does not name one visible GPU"));
    }

    void aBusyGpuWithRoomIsChosenIfNoneIsIdle() {
        ScopedEnvironment environment;
        environment.set("CUDA_VISIBLE_DEVICES", "1");
        WindowWithGpus window;
        window.goTo("Devices");
        settle(window);
        QTRY_COMPARE(window.text("gpuState0"), "busy");
        QCOMPARE(window.ticked(), "x");
    }

    void aRunDoesNotFallBackToTheCpuUnasked() {
        const Scratch scratch;
        ScopedEnvironment environment;
        environment.set("CUDA_VISIBLE_DEVICES", "1");
        environment.set("STAND_IN_NVML_BUSY_GIB", "15");
        WindowWithGpus window;
        dropData(window, writeRecordings(scratch));
        window.click("startButton");
        QVERIFY(window.text("launchStatus").startsWith("Every GPU is busy"));
    }

    void withNoGpuItSaysWhyAndOffersRanks() {
        WindowDriver window;
        window.goTo("Devices");
        settle(window);
        QVERIFY(window.text("noGpu").contains("no NVIDIA driver"));
        QTest::keyClick(window.widget("cpuRanks"), Qt::Key_Up);
        QCOMPARE(window.newRun().options().text("devices"), "cpu:2");
    }
};

WAVTUNE_TEST_SUITE(DevicesPageTest)

}  // namespace wavtune::test

#include "devices_page_test.moc"
