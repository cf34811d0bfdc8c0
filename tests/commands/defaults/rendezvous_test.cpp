// Where ranks listen, and when a rank has none to wait for.

#include <arpa/inet.h>
#include <unistd.h>

#include "core/launch/workers/launcher_environment.h"
#include "core/launch/workers/sockets.h"
#include "tests/commands/workbench.h"
#include "tests/support/scoped_environment.h"

namespace wavtune::test {

class RendezvousTest : public QObject {
    Q_OBJECT

    Workbench bench_;

private slots:
    void ranksListenOnlyAtTheirMeetingAddress() {
        const std::string address = ownAddressFor("localhost");
        if (isLoopback(address)) {
            QSKIP("this machine has no network interface but loopback");
        }
        QCOMPARE(ownAddressFor(address), address);
        ScopedEnvironment environment;
        environment.set("WORLD_SIZE", "2");
        environment.set("MASTER_ADDR", address);
        environment.set("MASTER_PORT", std::to_string(portOf(listenOn(address, 0))));
        const Arguments arguments =
            commandLine("train", bench_.run("meeting", {{"max_steps", 1e6}, {"save_strategy", "no"}}));
        const std::set<std::string> expected = {fmt::format("{:08X}", inet_addr(address.c_str()))};

        environment.set("RANK", "0");
        WavtuneProcess leader(arguments);
        leader.waitUntil([&] { return !listeningAddresses({leader.pid()}).empty(); });
        QCOMPARE(listeningAddresses({leader.pid()}), expected);

        environment.set("RANK", "1");
        const WavtuneProcess follower(arguments);
        leader.waitUntil([&] { return !eventsOf<StepEvent>(bench_ / "meeting").empty(); });
        QCOMPARE(listeningAddresses(
                     {leader.pid(), follower.pid(), leader.workerPids().at(0), follower.workerPids().at(0)}),
                 expected);
    }

    void aCommandTypedIntoSlurmsTerminalRunsAlone() {
        ScopedEnvironment environment;
        for (const auto& [name, value] : {std::pair("SLURM_STEP_NUM_TASKS", "4"),
                                          {"SLURM_STEP_NUM_NODES", "1"},
                                          {"SLURM_PROCID", "0"},
                                          {"SLURM_PTY_PORT", "40000"}}) {
            environment.set(name, value);
        }
        train(bench_.run("typed", {{"max_steps", 1}, {"ddp_timeout", 20}}));
        QCOMPARE(eventsOf<StartEvent>(bench_ / "typed").at(0).devices.size(), 1);

        // As with `srun -n 4 --pty wavtune train`.
        environment.set("SLURM_TASK_PID", std::to_string(getpid()));
        QCOMPARE(launchedRank(std::nullopt).value().worldSize, 4);

        // As with a script that is started by `srun` from that terminal.
        QProcess script;
        script.start("cat", QStringList());
        QVERIFY(script.waitForStarted());
        environment.set("SLURM_TASK_PID", std::to_string(script.processId()));
        QCOMPARE(launchedRank(std::nullopt).value().worldSize, 4);
        script.closeWriteChannel();
        QVERIFY(script.waitForFinished());
    }
};

WAVTUNE_TEST_SUITE(RendezvousTest)

}  // namespace wavtune::test

#include "rendezvous_test.moc"
