#include <csignal>

#include "core/launch/workers/worker_setup.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

class LaunchersTest : public QObject {
    Q_OBJECT

    Workbench bench_;
    const Json twoRanks_ = {{"per_device_train_batch_size", 3}, {"layerdrop", 0.3}, {"mask_time_prob", 0.2}};
    const Json endless_ = {{"max_steps", 1e6}, {"save_strategy", "no"}};

    static Arguments byHand(int rank, int port) {
        return {"env",
                fmt::format("RANK={}", rank),
                "WORLD_SIZE=2",
                "MASTER_ADDR=127.0.0.1",
                fmt::format("MASTER_PORT={}", port),
                wavtuneProgram().front(),
                fmt::format("--local_rank={}", rank)};
    }

    struct Pair {
        Pair(const Arguments& arguments, int port)
            : follower(arguments, byHand(1, port)), leader(arguments, byHand(0, port)) {}
        WavtuneProcess follower;
        WavtuneProcess leader;
    };

    void awaitStep(WavtuneProcess& process, const std::string& name) const {
        process.waitUntil([&] { return !eventsOf<StepEvent>(bench_ / name).empty(); });
    }

private slots:
    void initTestCase() { train(bench_.run("alone", with(twoRanks_, {{"per_device_train_batch_size", 6}}))); }

    void theSameCommandGivesTheSameModelUnderPyTorchsLaunchers_data() {
        QTest::addColumn<QString>("module");
        QTest::newRow("torchrun") << "torch.distributed.run";
        QTest::newRow("launch") << "torch.distributed.launch";
    }
    void theSameCommandGivesTheSameModelUnderPyTorchsLaunchers() {
        QFETCH(QString, module);
        const std::string name = QTest::currentDataTag();
        Arguments arguments = commandLine("train", bench_.run(name, twoRanks_));
        arguments.emplace_back("--json");
        Arguments launcher = underTorchLauncher(module.toStdString(), 2);
        if (module.endsWith("launch")) {
            launcher.insert(launcher.end() - 1, "--use-env");  // which it demands with --no-python
        }
        const Outcome outcome = runWavtune(arguments, launcher);
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        QCOMPARE(Json::parse(outcome.out).at("output_dir").get<std::string>(), bench_ / name);
        QCOMPARE(eventsOf<StartEvent>(bench_ / name).at(0).devices, Arguments({"CPU 0", "CPU 1"}));
        QCOMPARE(eventsOf<EndEvent>(bench_ / name).size(), 1);
        QVERIFY(std::ranges::count(eventsOf<UsageEvent>(bench_ / name), 1, &UsageEvent::rank) > 0);
        VERIFY_NO_FAULT(weightMismatch(bench_.weightsOf(name), bench_.weightsOf("alone")));
    }

    void twoRunsThatAreGivenOnePortDoNotMix() {
        const int port = freePort();
        Pair first(commandLine("train", bench_.run("first", twoRanks_)), port);
        Pair second(commandLine("train", bench_.run("second", with(twoRanks_, {{"max_steps", 4}}))), port);
        for (WavtuneProcess* process : {&first.leader, &first.follower, &second.leader, &second.follower}) {
            const Outcome outcome = process->finish();
            QVERIFY2(outcome.status == 0, outcome.err.c_str());
        }
        VERIFY_NO_FAULT(weightMismatch(bench_.weightsOf("first"), bench_.weightsOf("alone")));
        QCOMPARE(lossesOf(bench_ / "second").size(), 4);
    }

    void badInputEndsEveryRankWithItsCause() {
        Pair ranks(commandLine("train", bench_.run("bad", {{"train_file", bench_ / "absent.csv"}})),
                   freePort());
        for (WavtuneProcess* process : {&ranks.leader, &ranks.follower}) {
            const Outcome outcome = process->finish();
            QCOMPARE(outcome.status, 2);
            VERIFY_CONTAINS(outcome.err, "absent.csv");
        }
    }

    void aRankCannotLeaveItsLauncher() {
        for (const char* flag : {"--detach", "--queue"}) {
            VERIFY_CONTAINS(runWavtune({"train", flag}, byHand(0, freePort())).err, "a launcher waits");
        }
    }

    void aRankThatNeverComesIsNamed() {
        const Arguments arguments = commandLine("train", bench_.run("waiting", {{"ddp_timeout", 1}}));
        WavtuneProcess leader(arguments, byHand(0, freePort()));
        WavtuneProcess follower(arguments, byHand(1, freePort()));
        VERIFY_CONTAINS(leader.finish().err, "error: rank 1 did not join");
        VERIFY_CONTAINS(follower.finish().err, "error: rank 0 did not answer");
    }

    void aSignalToAnyRankReachesTheWholeRun_data() {
        QTest::addColumn<bool>("toLeader");
        QTest::addColumn<int>("signal");
        QTest::addColumn<int>("status");
        QTest::addColumn<QString>("message");
        QTest::newRow("stopped") << false << SIGTERM << 128 + SIGTERM << "Saved checkpoint-";
        QTest::newRow("rank 1 killed") << false << SIGKILL << 1 << "error: rank 1 (CPU 1) failed";
        QTest::newRow("rank 0 killed") << true << SIGKILL << 1 << "error: rank 0 is gone";
    }
    void aSignalToAnyRankReachesTheWholeRun() {
        QFETCH(bool, toLeader);
        QFETCH(int, signal);
        QFETCH(int, status);
        QFETCH(QString, message);
        const std::string name = QTest::currentDataTag();
        Pair ranks(commandLine("train", bench_.run(name, endless_)), freePort());
        awaitStep(ranks.leader, name);
        const std::vector<int> workers = {ranks.leader.workerPids().at(0), ranks.follower.workerPids().at(0)};
        QCOMPARE(listeningAddresses({workers[0], workers[1], ranks.leader.pid(), ranks.follower.pid()}),
                 std::set<std::string>{kLoopbackInProc});
        QCOMPARE(kill((toLeader ? ranks.leader : ranks.follower).pid(), signal), 0);
        const Outcome other = (toLeader ? ranks.follower : ranks.leader).finish();
        QCOMPARE(other.status, status);
        VERIFY_CONTAINS(other.err, message.toStdString());
        QTRY_VERIFY(std::ranges::none_of(workers, isRunning));
    }

    void threadsFollowTheAffinityMask() {
        if (allowedCores().size() < 2) {
            QSKIP("needs two cores");
        }
        const Arguments onOneCore = {"env",
                                     "--unset=OMP_NUM_THREADS",
                                     "taskset",
                                     "--cpu-list",
                                     std::to_string(allowedCores().back()),
                                     wavtuneProgram().front()};
        const Json host =
            Json::parse(runWavtune({"doctor", "--devices", "cpu", "--json"}, onOneCore).out).at("host");
        QCOMPARE(host.at("cores").get<int>(), 1);
        QCOMPARE(host.at("threads_per_rank").get<int>(), 1);
    }
};

WAVTUNE_TEST_SUITE(LaunchersTest)

}  // namespace wavtune::test

#include "launchers_test.moc"
