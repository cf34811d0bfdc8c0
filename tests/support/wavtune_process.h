#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include <QProcess>

#include "core/base/json.h"
#include "core/train/run/event_log.h"
#include "core/train/run/run_folder.h"
#include "tests/support/layers.h"

namespace wavtune::test {

using Arguments = std::vector<std::string>;

/// `command`, then each key of `options` as a flag.
Arguments commandLine(const std::string& command, const Json& options);

/// `base` with the keys of `changes`.
Json with(Json base, const Json& changes);

struct Outcome {
    int status = 0;  ///< -1 if a signal ended it
    std::string out;
    std::string err;
};

/// `wavtune` in the build folder.
Arguments wavtuneProgram();

/// A launcher from the oracle's PyTorch, such as "torch.distributed.run", and then wavtuneProgram().
Arguments underTorchLauncher(const std::string& module, int ranks);

/// A port that nothing on this machine listens at just now.
int freePort();

/// False for a zombie too: an orphan stays one where nothing reaps it, as in some containers.
bool isRunning(int pid);

std::vector<int> childrenOf(int pid);

/// At which these processes accept TCP connections, as /proc/net/tcp and tcp6 spell them.
std::set<std::string> listeningAddresses(const std::vector<int>& processes);
inline constexpr const char* kLoopbackInProc = "0100007F";

/// The real `wavtune`, killed with this object if it is still running.
class WavtuneProcess {
public:
    /// `program` may be a command that starts it, such as `env` or a launcher.
    explicit WavtuneProcess(const Arguments& arguments, const Arguments& program = wavtuneProgram());
    ~WavtuneProcess();

    int pid() const { return static_cast<int>(process_.processId()); }
    /// By rank, of those that have started.
    std::vector<int> workerPids() const;

    /// Throws if the process ends before `condition` holds.
    void waitUntil(const std::function<bool()>& condition);
    Outcome finish();

private:
    QProcess process_;
};

Outcome runWavtune(const Arguments& arguments, const Arguments& program = wavtuneProgram());

/// `wavtune train`; throws its messages if it fails.
Outcome train(const Json& options);

template <class Kind>
std::vector<Kind> eventsOf(const fs::path& runFolder) {
    std::vector<Kind> events;
    for (const TimedEvent& timed : EventReader(RunFolder(runFolder).events()).poll()) {
        if (const Kind* event = std::get_if<Kind>(&timed.event)) {
            events.push_back(*event);
        }
    }
    return events;
}

/// By step; after a resume, the later event stands.
std::vector<float> lossesOf(const fs::path& runFolder);

}  // namespace wavtune::test
