#include <csignal>

#include <unistd.h>

#include "core/launch/queue/run_queue.h"
#include "core/train/run/known_runs.h"
#include "tests/commands/detached_bench.h"
#include "tests/support/scoped_environment.h"

namespace wavtune::test {

/// `train --detach`, `train --queue`, `status`, `save`, `stop` and `queue`.
class ControlTest : public QObject {
    Q_OBJECT

    static Outcome trainWith(const std::string& flag, const Json& options) {
        Arguments arguments = commandLine("train", options);
        arguments.insert(arguments.end(), {flag, "--json"});
        return runWavtune(arguments);
    }

    static Json printedBy(Arguments arguments) {
        arguments.emplace_back("--json");
        return Json::parse(runWavtune(arguments).out);
    }

private slots:
    void aDetachedRunIsSteeredFromAnotherShell() {
        const DetachedBench bench;
        const std::string run = bench / "run";
        const Outcome started =
            trainWith("--detach", bench.run("run", {{"max_steps", 1000000}, {"save_strategy", "no"}}));
        QVERIFY2(started.status == 0, started.err.c_str());
        VERIFY_CONTAINS(started.err, "Plan: 1000000 updates");
        const int pid = Json::parse(started.out).at("pid");
        QCOMPARE(getsid(pid), pid);
        QTRY_VERIFY_WITH_TIMEOUT(!lossesOf(run).empty(), 120'000);
        QCOMPARE(printedBy({"status", run}).value("state", ""), "running");

        const Outcome saved = runWavtune({"save", run});
        QCOMPARE(saved.out, run + '/' + eventsOf<CheckpointEvent>(run).at(0).path + '\n');
        QCOMPARE(RunFolder(run).owner(), pid);

        QCOMPARE(runWavtune({"stop", run + "/run.json"}).status, 0);
        const Json status = printedBy({"status"}).at("runs").at(0);
        QCOMPARE(status.value("state", ""), "stopped");
        QCOMPARE(status.value("step", int64_t{0}), RunFolder(run).checkpointSteps().back());
        VERIFY_CONTAINS(runWavtune({"status", run}).out, "--resume_from_checkpoint true");
        const std::string listed = runWavtune({"status"}).out;
        VERIFY_CONTAINS(listed, fmt::format(" {}/", RunFolder(run).checkpointSteps().back()));
        VERIFY_CONTAINS(listed, run + '\n');
        VERIFY_CONTAINS(runWavtune({"save", run}).err, "is not training now");
        QCOMPARE(runWavtune({"stop", run}).status, 0);
    }

    void badInputIsReportedBeforeDetaching() {
        const DetachedBench bench;
        const Outcome outcome =
            trainWith("--detach", bench.run("run", {{"train_file", bench / "absent.csv"}}));
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, "absent.csv");
        for (const Arguments& arguments : std::vector<Arguments>{{"status", bench.path()},
                                                                 {"save"},
                                                                 {"stop", bench / "absent"},
                                                                 {"queue", "remove", "x"},
                                                                 {"queue", "first", "9"}}) {
            QCOMPARE(runWavtune(arguments).status, 2);
        }
    }

    void queuedRunsTakeTurnsInTheOrderGiven() {
        const DetachedBench bench;
        QCOMPARE(trainWith("--detach", bench.run("long", {{"max_steps", 1000000}})).status, 0);
        for (const char* name : {"a", "b", "c"}) {
            QCOMPARE(trainWith("--queue", bench.run(name, {{"max_steps", 2}})).status, 0);
        }
        runWavtune({"queue", "remove", "2"});
        QCOMPARE(printedBy({"queue", "first", "3"}).at("runs").at(0).value("output_dir", ""),
                 (bench / "c").string());

        // As a reboot would.
        readQueue().runner.signal(SIGKILL);
        QTRY_VERIFY(printedBy({"queue"}).at("halted") == true);
        QVERIFY(printedBy({"queue", "start"}).at("halted") == false);

        runWavtune({"stop", bench / "long"});
        QTRY_VERIFY_WITH_TIMEOUT(!eventsOf<EndEvent>(bench / "a").empty(), 120'000);
        double previousEnd = 0;
        for (const char* name : {"long", "c", "a"}) {
            const std::vector<TimedEvent> events = EventReader(bench / name / "events.jsonl").poll();
            QVERIFY2(events.at(0).time > std::exchange(previousEnd, events.back().time), name);
        }
        QCOMPARE(lossesOf(bench / "a").size(), 2U);
        QVERIFY(!fs::exists(bench / "b"));
        QTRY_VERIFY(readQueue().runs.empty() && !readQueue().runner.isAlive());
    }
};

WAVTUNE_TEST_SUITE(ControlTest)

}  // namespace wavtune::test

#include "control_test.moc"
