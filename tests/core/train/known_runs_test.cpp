#include "core/train/run/known_runs.h"

#include <thread>

#include <fcntl.h>
#include <unistd.h>

#include "core/launch/control/run_control.h"
#include "core/train/run/run_summary.h"
#include "core/train/run/state_file.h"
#include "tests/support/fixtures.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class KnownRunsTest : public QObject {
    Q_OBJECT

    static fs::path listEndedRun(const Scratch& scratch, const std::string& name) {
        EventWriter events(scratch.write(name + "/events.jsonl", ""));
        events.write(StartEvent{0, 9, "base", {"CPU"}});
        events.write(StepEvent{.step = 1, .loss = 3});
        events.write(EvalEvent{.step = 1, .wer = 0.25});
        events.write(EndEvent{"stopped"});
        RecordingReporter reporter;
        rememberRun({scratch / name}, reporter);
        return scratch / name;
    }

    static std::vector<std::string> listedNames() {
        std::vector<std::string> names;
        for (const KnownRun& run : knownRuns()) {
            names.push_back(fs::path(run.folder).filename());
        }
        return names;
    }

private slots:
    void anErrorThatTheLogAlreadyHeldIsAnotherRuns() {
        const Scratch scratch;
        const FileDescriptor log =
            openFile(scratch.write("log", "error: yesterday's\n"), O_WRONLY | O_APPEND);
        const FileDescriptor ownErrors(dup(STDERR_FILENO));
        dup2(log.get(), STDERR_FILENO);
        const RunProcess process = RunProcess::current();
        dup2(ownErrors.get(), STDERR_FILENO);
        QCOMPARE(process.failure(), "");
        QCOMPARE(process.lastLogLine(), "");
        recordLaunchEvent(WarningEvent{{"a clip is silent"}});
        recordLaunchEvent(ErrorEvent{{"today's"}});
        QCOMPARE(process.failure(), "today's");
        QVERIFY(fs::remove(Json(process).at("events").get<std::string>()));
    }

    void theCauseOfAFailureComesFromAnEventAndNotFromWhatIsPrinted() {
        const auto failureOf = [](const std::string& script) {
            const RunProcess process("/bin/sh", {"-c", script});
            return QTest::qWaitFor([&process] { return !process.isAlive(); }) ? process.failure()
                                                                              : "still going";
        };
        const std::string fails =
            R"(echo '{"event": "error", "message": "no clip"}' >$WAVTUNE_LAUNCH_EVENTS)";
        QCOMPARE(failureOf(fails), "no clip");
        QCOMPARE(failureOf(fails + "; echo 'error: NCCL is closing' >&2"), "no clip");
        QCOMPARE(failureOf("echo 'error: a library printed this' >&2"), "");
    }

    void init() { fs::remove(stateFolder() / "runs.json"); }

    void theNewestComesFirstAndAMissingFolderComesBack() {
        const Scratch scratch;
        for (const char* name : {"a", "b", "c", "a"}) {
            listEndedRun(scratch, name);
        }
        QCOMPARE(listedNames(), (std::vector<std::string>{"c", "b", "a"}));
        fs::rename(scratch / "c", scratch / "unmounted");
        forgetKnownRun(scratch / "a");
        QCOMPARE(listedNames(), std::vector<std::string>{"b"});
        fs::rename(scratch / "unmounted", scratch / "c");
        QCOMPARE(listedNames(), (std::vector<std::string>{"c", "b"}));
        QVERIFY(fs::exists(scratch / "a/events.jsonl"));
    }

    void runsThatStartTogetherAreAllListed() {
        const Scratch scratch;
        std::vector<std::jthread> starts;
        starts.reserve(6);
        for (int i = 0; i < 6; ++i) {
            starts.emplace_back([&scratch, i] { listEndedRun(scratch, std::to_string(i)); });
        }
        starts.clear();
        QCOMPARE(knownRuns().size(), 6U);
    }

    void aDamagedOrNewerListIsNamedAndLeftAlone() {
        const Scratch scratch;
        for (const auto& [content, cause] : {std::pair("{\"runs\": [", "is damaged"),
                                             {"{\"runs\": 5}", "is damaged"},
                                             {"{\"format_version\": 99}", "install a newer one"}}) {
            writeFileAtomically(stateFolder() / "runs.json", content);
            VERIFY_CONTAINS(inputErrorOf(knownRuns), cause);
            RecordingReporter reporter;
            rememberRun({scratch.path()}, reporter);
            VERIFY_CONTAINS(reporter.warnings, "runs.json");
            QCOMPARE(readFile(stateFolder() / "runs.json", kMiB), content);
        }
    }

    void anotherProcessWithTheSameIdIsNotTheRun() {
        Json stored = RunProcess::current();
        QVERIFY(stored.get<RunProcess>().isAlive());
        stored["birth"] = "an earlier boot/1";
        QVERIFY(!stored.get<RunProcess>().signal(0));
        QVERIFY(!RunProcess().signal(0));
    }

    void theCatalogFollowsARunThroughItsStates() {
        const Scratch scratch;
        const fs::path folder = listEndedRun(scratch, "run");
        scratch.write("run/run.json", "{}");
        RunCatalog catalog;
        QCOMPARE(catalog.refresh(0).at(0).state, RunState::Opening);
        RunSummary run = catalog.refresh().at(0);
        QCOMPARE(run.state, RunState::Stopped);
        QCOMPARE(run.best.value().wer, 0.25);
        QVERIFY(run.canResume());

        EventWriter(folder / "events.jsonl").write(StartEvent{1, 9, "base", {"CPU"}});
        QCOMPARE(catalog.refresh().at(0).state, RunState::Crashed);
        RecordingReporter reporter;
        rememberRun({folder, RunProcess::current()}, reporter);
        QCOMPARE(catalog.refresh().at(0).state, RunState::Preparing);
        EventWriter events(folder / "events.jsonl");
        events.write(StartEvent{1, 9, "base", {"CPU"}});
        QCOMPARE(catalog.refresh().at(0).state, RunState::Running);
        events.write(ErrorEvent{{"rank 1 was killed"}});
        events.write(EndEvent{"failed", 1});
        run = catalog.refresh().at(0);
        QCOMPARE(run.state, RunState::Failed);
        QCOMPARE(run.failure, "rank 1 was killed");
    }

    void aTokenReachesTheRunButNoFile() {
        const Scratch scratch;
        ScopedEnvironment environment;
        environment.set("WAVTUNE_CACHE", scratch / "cache");
        const fs::path trainer =
            scratch.write("trainer",
                          "#!/bin/sh\nprintf '{\"event\": \"error\", \"message\": \"%s\"}\\n' "
                          "\"$3 $4, ${#HF_TOKEN} letters\" >\"$WAVTUNE_LAUNCH_EVENTS\"\n");
        fs::permissions(trainer, fs::perms::owner_all);
        Options options;
        options.set("output_dir", scratch / "run");
        options.set("overwrite_output_dir", true);
        options.set("token", "hf_secret");
        const RunProcess process = startRun(trainer, options);
        QTRY_VERIFY(!process.isAlive());
        const RunSummary run = RunCatalog().refresh().at(0);
        QCOMPARE(run.state, RunState::Failed);
        QCOMPARE(run.failure, "--overwrite_output_dir true, 9 letters");
        for (const fs::path& folder : {scratch / "cache/logs", stateFolder()}) {
            for (const auto& file : fs::directory_iterator(folder)) {
                QVERIFY(readFile(file, kMiB).find("hf_secret") == std::string::npos);
            }
        }
    }
};

WAVTUNE_TEST_SUITE(KnownRunsTest)

}  // namespace wavtune::test

#include "known_runs_test.moc"
