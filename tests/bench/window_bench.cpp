// `./run bench window`: how soon the window shows a very long run, and whether it stays responsive meanwhile.

#include <cmath>
#include <functional>

#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QScrollBar>
#include <QTabBar>
#include <QTableView>

#include "core/base/random.h"
#include "core/base/stopwatch.h"
#include "core/eval/archive/archive.h"
#include "core/eval/review/clip_query.h"
#include "core/eval/transcript/segmentation.h"
#include "core/train/run/event_log.h"
#include "core/train/run/predictions.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/ui/window_driver.h"

namespace wavtune::test {

class WindowBench : public QObject {
    Q_OBJECT

    static constexpr int64_t kSteps = 200'000;
    static constexpr int64_t kRanks = 4;
    static constexpr int kClips = 100'000;

    /// Two steps a second on four GPUs, with an evaluation every 5,000.
    static void writeLongLog(const RunFolder& folder) {
        constexpr int64_t kCard = 16'384 * kMiB;
        Random random(RandomKey(1));
        EventWriter events(folder.events());
        events.write(StartEvent{0, kSteps, "xlsr-53", {"GPU 0", "GPU 1", "GPU 2", "GPU 3"}});
        for (int64_t step = 1; step <= kSteps; ++step) {
            const double level = 0.2 + 4 * std::exp(static_cast<double>(-step) / 20'000);
            events.write(StepEvent{step, static_cast<double>(step) / 7001, level * (0.5 + random.uniform()),
                                   3e-4 * static_cast<double>(kSteps - step) / kSteps, 1 + random.uniform(),
                                   200 + 40 * random.uniform(), 0.45 + 0.1 * random.uniform(),
                                   random.uniform()});
            for (int64_t rank = 0; rank < kRanks; ++rank) {
                const int64_t activations = 4000 * kMiB + random.below(2000 * kMiB);
                const int64_t peak = 4800 * kMiB + activations;
                events.write(MemoryEvent{step, rank, 1200 * kMiB, 1200 * kMiB, 2400 * kMiB, activations, peak,
                                         kCard, 0.4 * random.uniform(), 0.1 * random.uniform(),
                                         0.01 * random.uniform()});
                if (step % 2 == 0) {
                    events.write(UsageEvent{rank, peak + 900 * kMiB, 300 * kMiB, kCard, random.uniform()});
                }
            }
            if (step % 5000 == 0) {
                events.write(
                    EvalEvent{step, level, level / 5, level / 15, kClips, 60, false, "predictions.jsonl"});
            }
        }
    }

    static void writeManyPredictions(const RunFolder& folder) {
        const fs::path audio = folder.root() / "clip.wav";
        writeAudio(audio, tone(440, 4));
        Random random(RandomKey(2));
        std::vector<Prediction> predictions;
        for (int clip = 0; clip < kClips; ++clip) {
            Prediction row{.audio = audio,
                           .offset = clip * 1e-6,
                           .duration = 3.5,
                           .speaker = std::to_string(clip % 200),
                           .loss = random.uniform(),
                           .confidence = random.uniform()};
            for (int i = 0; i < 10; ++i) {
                const std::string reference = "word" + std::to_string(random.below(5000));
                const std::string hypothesis = random.below(8) == 0 ? reference + 's' : reference;
                row.text += (i > 0 ? " " : "") + reference;
                row.predictedText += (i > 0 ? " " : "") + hypothesis;
                row.words.push_back({hypothesis, 0.35 * i, 0.35 * i + 0.3, random.uniform()});
            }
            predictions.push_back(std::move(row));
        }
        writePredictions(folder.predictions(), predictions);
    }

    /// Does `action`, runs the event loop until `isDone` holds and the window is painted, and prints a row.
    static bool measure(const char* title, const std::function<void()>& action,
                        const std::function<bool()>& isDone) {
        constexpr double kPatienceSeconds = 300;
        const Stopwatch total;
        Stopwatch sinceTick;
        double longestStall = 0;
        int ticksToPaint = 3;  // A replot is queued, and then queues the paint.
        QEventLoop loop;
        QTimer ticker;
        ticker.setTimerType(Qt::PreciseTimer);
        connect(&ticker, &QTimer::timeout, &loop, [&] {
            longestStall = std::max(longestStall, std::exchange(sinceTick, {}).seconds());
            if ((isDone() && --ticksToPaint == 0) || total.seconds() > kPatienceSeconds) {
                loop.quit();
            }
        });
        ticker.start(1);
        action();
        loop.exec();
        fmt::print("| {:<42} | {:>6.2f} s | {:>10.0f} ms |\n", title, total.seconds(), 1000 * longestStall);
        return ticksToPaint == 0;
    }

    /// The first is three hours long, and transcribed.
    static void writeArchive(const Scratch& scratch, int count) {
        constexpr int kSeconds = 3 * 3600;
        std::vector<Recording> recordings;
        for (int index = 0; index < count; ++index) {
            const std::string name = fmt::format("tape {}", index);
            recordings.push_back({scratch.write(name + ".wav", ""), name, kSeconds, name});
        }
        const Archive archive = openOwnArchive();
        Draft draft{.model = "model"};
        for (int step = 0; step < kSeconds / kLoudnessSeconds; ++step) {
            draft.loudness.push_back(40 + step * 7 % 50);
        }
        for (int line = 0; line < kSeconds / 4; ++line) {
            const double start = 4.0 * line;
            draft.utterances.push_back(reworded({start, start + 3, {}, "", Author::Model},
                                                "a line of ten words or so to show here"));
        }
        archive.save(archive.add(recordings).front(), draft);
    }

private slots:
    void aLargeArchiveOpens() {
        const Scratch scratch;
        writeArchive(scratch, 5000);
        WindowDriver window;
        fmt::print("5,000 recordings, of which the first has 3 hours. The aim is 1 s and 50 ms.\n\n");
        fmt::print("| {:<42} | {:>8} | {:>13} |\n|---|---|---|\n", "Action", "Time", "Longest stall");
        QVERIFY(measure(
            "Transcribe: the list and the transcript", [&] { window.goTo("Transcribe"); },
            [&] { return window.shows("utterances"); }));
        for (const auto& [name, title] : {std::pair("utterances", "Transcribe: scroll through the lines"),
                                          {"timeline", "Transcribe: scroll through the timeline"}}) {
            auto* view = window.widget<QAbstractScrollArea>(name);
            QScrollBar* bar = view->verticalScrollBar()->maximum() > 0 ? view->verticalScrollBar()
                                                                       : view->horizontalScrollBar();
            QVERIFY(measure(
                title, [] {},
                [bar] {
                    bar->setValue(bar->value() + bar->maximum() / 200);
                    return bar->value() == bar->maximum();
                }));
        }
        QVERIFY(measure(
            "Transcribe: correct a line", [&] { QTest::keyClicks(window.widget("utteranceText"), "s"); },
            [&] { return window.text("utteranceSaving") == "Saved"; }));
    }

    void aVeryLongRunOpens() {
        const Scratch scratch;
        const RunFolder folder(scratch.path());
        writeLongLog(folder);
        writeManyPredictions(folder);
        EventWriter events(folder.events());
        WindowDriver window;
        fmt::print("{} steps on {} ranks ({} MiB of events), {} predictions. The aim is 1 s and 50 ms.\n\n",
                   kSteps, kRanks, fs::file_size(folder.events()) / kMiB, kClips);
        fmt::print("| {:<42} | {:>8} | {:>13} |\n|---|---|---|\n", "Action", "Time", "Longest stall");

        QCustomPlot* loss = window.plot("lossPlot");
        QVERIFY(measure(
            "Monitor: first paint of the curves", [&] { window.openRun().open(folder.root()); },
            [&] { return loss->graphCount() > 0; }));
        QVERIFY(measure(
            "Monitor: the rest of the log", [] {},
            [&] { return window.openRun().state() != RunState::Opening; }));
        QCOMPARE(window.openRun().history().currentStep(), kSteps);
        QVERIFY(measure(
            "Monitor: a new event",
            [&] { events.write(UsageEvent{.own = 15'360 * kMiB, .limit = 16'384 * kMiB}); },
            [&] { return window.curve("memoryPlot", "GPU 0").endsWith(15); }));
        QVERIFY(measure(
            "Monitor: zoom", [&] { QTest::keyClick(loss, Qt::Key_Plus); }, [] { return true; }));
        QVERIFY(measure(
            "Monitor: the Details tab", [&] { window.widget<QTabBar>("monitorViews")->setCurrentIndex(1); },
            [&] { return window.plot("loadPlot")->graphCount() > 0; }));

        const auto* table = window.widget<QTableView>("predictions");
        int listings = 0;
        const QObject listener;
        connect(table->model(), &QAbstractItemModel::modelReset, &listener, [&listings] { ++listings; });
        const auto measureListing = [&](const char* title, const std::function<void()>& action) {
            return measure(title, action, [&, before = listings] {
                return listings > before && table->model()->rowCount() > 0;
            });
        };
        QVERIFY(measureListing("Review: first paint of the table", [&] { window.goTo("Review"); }));
        QCOMPARE(table->model()->rowCount(), kClips);
        QVERIFY(measureListing("Review: sort by loss", [&] {
            emit table->horizontalHeader()->sectionClicked(static_cast<int>(ClipColumn::Loss));
        }));
        QVERIFY(measure(
            "Review: score a clip, and show the next", [&] { window.click("verdict_wrong"); },
            [&] { return window.text("scoreTally").front() != '0'; }));
        QVERIFY(measureListing("Review: another evaluation",
                               [&] { window.widget<QComboBox>("evaluationChooser")->setCurrentIndex(1); }));
        QVERIFY(measureListing("Review: filter by kind of error",
                               [&] { window.widget<QComboBox>("errorFilter")->setCurrentIndex(1); }));
        QVERIFY(measureListing("Review: search",
                               [&] { window.widget<QLineEdit>("reviewSearch")->setText("word12"); }));
    }
};

WAVTUNE_TEST_SUITE(WindowBench)

}  // namespace wavtune::test

#include "window_bench.moc"
