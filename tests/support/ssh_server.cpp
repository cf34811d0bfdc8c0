#include "tests/support/ssh_server.h"

#include <csignal>

#include <fcntl.h>
#include <sys/socket.h>

#include <QTest>

#include "core/commands/ssh/host.h"
#include "core/launch/queue/run_queue.h"
#include "core/launch/workers/sockets.h"
#include "core/train/run/known_runs.h"
#include "tests/support/wavtune_process.h"

namespace wavtune::test {

SshServer::SshServer(double roundTripSeconds) {
    const std::string folder = scratch_.path();
    const int port = freePort();
    scratch_.write("traffic", "");
    scratch_.write("home/.bashrc", "echo 'A chatty login script'\n");
    fs::create_directories(program().parent_path());
    fs::create_symlink(siblingProgram("wavtune"), program());
    for (const char* key : {"server_key", "user_key"}) {
        runProgram({{"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", scratch_ / key}});
    }

    // packaging/setup.sh unpacks one beside the oracle's environment if the machine has none.
    const fs::path unpacked = fs::path(oraclePython()).parent_path() / "../../sshd";
    const fs::path root = fs::exists("/usr/sbin/sshd") ? "/" : fs::canonical(unpacked);
    std::string config = fmt::format(
        "ListenAddress 127.0.0.1:{1}\nHostKey {0}/server_key\nAuthorizedKeysFile {0}/user_key.pub\nPidFile "
        "none\nStrictModes no\n"
        "PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
        "SetEnv HOME={0}/home PATH=/usr/bin:/bin HF_HUB_OFFLINE=1 CUDA_VISIBLE_DEVICES= "
        "WAVTUNE_CPU_HAS_BF16=0 OMP_WAIT_POLICY=PASSIVE\n",
        folder, port);
    for (const auto& [option, helper] :
         {std::pair("SshdSessionPath", "sshd-session"), {"SshdAuthPath", "sshd-auth"}}) {
        const fs::path path = root / "usr/lib/openssh" / helper;
        config += fs::exists(path) ? fmt::format("{} {}\n", option, path.string()) : "";
    }
    if (geteuid() == 0) {
        fs::create_directories("/run/sshd");
    }
    sshd_.emplace(
        ProgramCall{{root / "usr/sbin/sshd", "-D", "-e", "-f", scratch_.write("sshd_config", config)}},
        openFile(scratch_ / "log", O_WRONLY | O_CREAT));
    if (!QTest::qWaitFor([port] { return static_cast<bool>(connectTo(kLoopback, port, AF_INET)); }, 20'000)) {
        throw std::runtime_error("sshd did not start: " + readFile(scratch_ / "log", kMiB));
    }

    scratch_.write("known_hosts", "test " + readFile(scratch_ / "server_key.pub", kMiB));
    scratch_.write(
        "ssh_config",
        fmt::format("HostKeyAlias test\nUserKnownHostsFile {0}/known_hosts\nIdentityFile "
                    "{0}/user_key\nIdentitiesOnly yes\nBatchMode yes\n"
                    "ProxyCommand {1} -S {2} {3} {4} {0}\n",
                    folder, oraclePython(), (sourceFolder() / "tests/oracle/slow_link.py").string(), port,
                    roundTripSeconds / 2));
    // ssh looks for its config in the account's home folder, whatever HOME says.
    fs::permissions(
        scratch_.write("bin/ssh",
                       fmt::format("#!/bin/sh\nexec /usr/bin/ssh -F {}/ssh_config \"$@\"\n", folder)),
        fs::perms::owner_all);
    environment_.set("PATH", folder + "/bin:" + environmentValue("PATH"));
    environment_.set("WAVTUNE_CACHE", scratch_ / "cache");
    environment_.set("WAVTUNE_STATE", scratch_ / "state");
}

SshServer::~SshServer() {
    Host::disconnectAll();
    environment_.set("WAVTUNE_STATE", home() / ".local/state/wavtune");
    readQueue().runner.signal(SIGKILL);
    for (const KnownRun& known : knownRuns()) {
        known.process.signal(SIGKILL);
    }
}

}  // namespace wavtune::test
