#include <csignal>

#include "core/base/reporter.h"
#include "core/launch/queue/queue_runner.h"
#include "core/train/run/known_runs.h"
#include "tests/support/fixtures.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class QueueTest : public QObject {
    Q_OBJECT

    using Grants = std::vector<std::vector<std::string>>;

    /// Three GPUs, and a trainer that prints those it can see and then prepares until it is stopped. The test
    /// itself is the queue's runner.
    struct Machine : Scratch {
        Machine() {
            fs::permissions(trainer, fs::perms::owner_all);
            environment.set("WAVTUNE_CACHE", path() / "cache");
            environment.set("WAVTUNE_STATE", path() / "state");
            environment.set("CUDA_VISIBLE_DEVICES", std::nullopt);
            changeQueue([](RunQueue& queue) { queue.runner = RunProcess::current(); });
        }
        ~Machine() {
            for (const KnownRun& run : knownRuns()) {
                if (run.process.pid() != RunProcess::current().pid()) {
                    run.process.signal(SIGKILL);
                }
            }
        }

        void add(const std::string& name, const std::string& devices) const {
            changeQueue([&](RunQueue& queue) {
                queue.runs.push_back({++queue.lastId, {{"output_dir", path() / name}, {"devices", devices}}});
            });
        }

        Options onCpu(const std::string& name) const {
            Options options;
            options.set("output_dir", path() / name);
            options.set("devices", "cpu");
            return options;
        }

        /// A letter per run after one turn: started, waiting or failed.
        std::string advance() const {
            advanceQueue(trainer, survey);
            std::string states;
            for (const QueuedRun& run : readQueue().runs) {
                states += run.isWaiting() ? 'w' : run.failure.empty() ? 's' : 'f';
            }
            return states;
        }

        ScopedEnvironment environment;
        fs::path trainer =
            write("trainer", "#!/bin/sh\necho \"sees $CUDA_VISIBLE_DEVICES\"\nexec sleep 60\n");
        GpuSurvey survey{
            {{.index = 0, .uuid = "GPU-a"}, {.index = 1, .uuid = "GPU-b"}, {.index = 2, .uuid = "GPU-c"}}};
    };

private slots:
    void aRunPassesOthersButNeverStarvesThem() {
        QCOMPARE(grantDevices({{{"a", "b"}}, {{"b"}}, {{"c"}}, {{"c"}}}, {"a"}), (Grants{{}, {}, {"c"}, {}}));
        QCOMPARE(grantDevices({{{"a", "b", "c"}, true}, {{"cpu"}}}, {"b"}), (Grants{{"a", "c"}, {"cpu"}}));
    }

    void aRunWaitsForOtherProcessesAndForRunsThatAreStillLoading() {
        Machine machine;
        machine.survey.gpus[1].processes = {{.pid = 4242, .bytes = 4096 * kMiB}};
        machine.add("first", "0");
        machine.add("second", "0");
        machine.add("third", "1");
        machine.add("absent", "7");
        QCOMPARE(machine.advance(), "swwf");
        QCOMPARE(machine.advance(), "swwf");
        machine.survey.gpus[1].processes = {{.pid = 2121, .bytes = 256 * kMiB}};  // a remote desktop
        QCOMPARE(machine.advance(), "swsf");

        const RunProcess first = readQueue().runs[0].process;
        removeFromQueue(1);
        QTRY_VERIFY(!first.isAlive());
        QCOMPARE(machine.advance(), "ssf");
        VERIFY_CONTAINS(readQueue().runs[2].failure, "7 does not name one visible GPU");
    }

    void autoTakesTheFreeGpusOfThoseThatItCouldSee() {
        Machine machine;
        machine.survey.gpus[1].processes = {{.pid = 4242, .bytes = 4096 * kMiB}};
        machine.add("run", "auto");
        changeQueue([](RunQueue& queue) { queue.runs[0].variables["CUDA_VISIBLE_DEVICES"] = "1,2"; });
        QCOMPARE(machine.advance(), "s");
        QTRY_COMPARE(readQueue().runs[0].process.lastLogLine(), "sees GPU-c");
    }

    void nothingStartsWhileARunIsChoosingItsDevices() {
        const Machine machine;
        RecordingReporter reporter;
        rememberRun({machine / "by hand", RunProcess::current()}, reporter);
        machine.add("gpu", "2");
        machine.add("cpu", "cpu:2");
        QCOMPARE(machine.advance(), "ww");
        rememberRun({machine / "by hand", RunProcess::current(), {kCpuClaim}}, reporter);
        QCOMPARE(machine.advance(), "sw");
    }

    void aRunThatCannotBeginStaysWithItsCauseUntilItIsMended() {
        const Machine machine;
        machine.write("trainer", R"(#!/bin/sh
echo '{"event": "error", "message": "no such manifest"}' >"$WAVTUNE_LAUNCH_EVENTS"
)");
        fs::permissions(machine.trainer, fs::perms::owner_all);
        enqueueRun(machine.trainer, machine.onCpu("run"));
        QTRY_COMPARE(machine.advance(), "f");
        QCOMPARE(readQueue().runs[0].failure, "no such manifest");
        QVERIFY(!readQueue().hasWork());

        changeQueue([](RunQueue& queue) { queue.runner = RunProcess::current(); });
        enqueueRun(machine.trainer, machine.onCpu("run"));
        QCOMPARE(readQueue().runs.size(), 1U);
        QVERIFY(readQueue().runs[0].isWaiting());
    }

    void aModelThatIsMadeLaterIsFoundFromWhereTheRunWasQueued() {
        const Scratch scratch;
        const QueuedRun run{.settings = {{"model_name_or_path", "runs/first"}}, .directory = scratch.path()};
        scratch.write("runs/first/config.json", "{}");
        QCOMPARE(run.options().text("model_name_or_path"), (scratch / "runs/first").string());
    }

    void whatCouldNeverStartIsRefusedAtOnce() {
        const Machine machine;
        const auto refusal = [&](const Options& options) {
            return inputErrorOf([&] { enqueueRun(machine.trainer, options); });
        };
        QCOMPARE(refusal(machine.onCpu("run")), "");
        VERIFY_CONTAINS(refusal(machine.onCpu("run")), "already writes to");
        machine.write("used/notes.txt", "");
        VERIFY_CONTAINS(refusal(machine.onCpu("used")), "is not empty");
        VERIFY_CONTAINS(refusal({}), "--output_dir is required");
        Options options = machine.onCpu("other");
        options.set("devices", "cpu:0");
        VERIFY_CONTAINS(refusal(options), "cpu:N");
        options.set("token", "hf_secret");
        VERIFY_CONTAINS(refusal(options), "cannot keep --token");
        QCOMPARE(readQueue().runs.size(), 1U);
    }
};

WAVTUNE_TEST_SUITE(QueueTest)

}  // namespace wavtune::test

#include "queue_test.moc"
