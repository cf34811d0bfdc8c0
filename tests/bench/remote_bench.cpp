// `./run bench remote`: the window beside a server that is 100 ms away.

#include "core/base/stopwatch.h"
#include "tests/support/suite.h"
#include "tests/support/wavtune_process.h"
#include "tests/ui/remote_driver.h"
#include "tests/ui/review_driver.h"

namespace wavtune::test {

class RemoteBench : public QObject {
    Q_OBJECT

    static constexpr int kSampleSeconds = 10;

    static bool isIdleOn(WindowDriver& window, const SshServer& server, const char* page,
                         const char* circumstance) {
        window.goTo(page);
        QTest::qWait(3000);
        const int64_t before = server.bytesMoved();
        QTest::qWait(kSampleSeconds * 1000);
        const double rate = static_cast<double>(server.bytesMoved() - before) / 1000 / kSampleSeconds;
        qInfo("%s, %s: %.1f kB/s (aim: under 10)", page, circumstance, rate);
        return rate < 10;
    }

private slots:
    void theWindowKeepsUp() {
        const SshServer server(/*roundTripSeconds=*/0.1);
        const SoundRecorder speakers;
        writeTinyModel(server.home() / "model", tinyConfig(ModelStyle::GroupNorm));
        std::vector<SpokenText> rows;
        for (const char* text : {"a cat", "a bat", "a cab", "at a tab", "a bad cat", "a tab"}) {
            rows.push_back({server.home() / fmt::format("{}.wav", rows.size()), text});
            writeAudio(rows.back().audio, speak(text, int64_t{10} * kSampleRate));
        }
        const Host host(SshServer::kName);
        const std::string manifest = host.mirrorOf(writeManifest(server.home() / "clips.jsonl", rows));

        WindowDriver window(siblingProgram("wavtune"));
        addServer(window);
        window.newRun().chooseModel(host.mirrorOf(server.home() / "model"));
        window.newRun().draft().edit({}, {{"train_file", manifest},
                                          {"eval_file", manifest},
                                          {"train_on_all_clips", true},
                                          {"max_steps", 1000000},
                                          {"eval_steps", 100000},
                                          {"batch_seconds", 60},
                                          {"save_strategy", "no"}});
        window.goTo("Devices");
        settle(window);
        window.click("startButton");
        QTRY_VERIFY_WITH_TIMEOUT(window.openRun().history().currentStep() > 5, 120'000);

        const RunFolder run(host.ownPathOf(window.openRun().folder().root()));
        double longestLag = 0;
        for (const Stopwatch all; all.seconds() < kSampleSeconds;) {
            const int64_t made = eventsOf<StepEvent>(run.root()).back().step;
            const Stopwatch lag;
            QVERIFY(QTest::qWaitFor([&] { return window.openRun().history().currentStep() >= made; }));
            longestLag = std::max(longestLag, lag.seconds());
        }
        qInfo("Monitor is at most %.2f s behind (aim: under 2), at %.0f updates a second", longestLag,
              1 / window.openRun().history().steps().back().stepSeconds);

        window.goTo("Review");
        QTRY_VERIFY(window.widget("playButton")->isEnabled());
        double longestWait = 0;
        for (int row = 1; row < std::ssize(rows); ++row) {
            const Stopwatch wait;
            clickCell(window.widget<QTableView>("predictions"), row);
            QVERIFY(!window.widget("playButton")->isEnabled());
            QVERIFY(QTest::qWaitFor([&] { return window.widget("playButton")->isEnabled(); }));
            window.click("playButton");
            longestWait = std::max(longestWait, wait.seconds());
            QVERIFY(QTest::qWaitFor([&] { return !speakers.samples().empty(); }));
        }
        qInfo("A clip of 10 s plays after at most %.2f s (aim: under 1)", longestWait);

        bool isIdle = true;
        for (const char* page : {"Monitor", "Runs", "Devices"}) {
            isIdle = isIdleOn(window, server, page, "while a run trains") && isIdle;
        }
        window.openRun().stop();
        QTRY_COMPARE_WITH_TIMEOUT(window.openRun().state(), RunState::Stopped, 60'000);
        QVERIFY(isIdleOn(window, server, "Runs", "after it has stopped") && isIdle && longestLag < 2 &&
                longestWait < 1);
    }
};

WAVTUNE_TEST_SUITE(RemoteBench)

}  // namespace wavtune::test

#include "remote_bench.moc"
