#pragma once

#include <cstdint>
#include <string>

namespace wavtune {

/// What a worker is doing, for its watchdog and for the message of a failure.
struct Activity {
    std::string what;   ///< follows "while": "loading the weights"
    int64_t beats = 0;  ///< counts the calls of noteProgress() and beginActivity()
    bool awaitsPeers = false;
};

/// This also counts as progress.
void beginActivity(std::string what);

/// Long work calls this now and then, so that being slow is not taken for being stuck.
void noteProgress();

/// Safe to call from any thread.
Activity currentActivity();

/// While one exists, the watchdog blames a lack of progress on another rank.
class AwaitingPeers {
public:
    AwaitingPeers();
    AwaitingPeers(const AwaitingPeers&) = delete;
    AwaitingPeers& operator=(const AwaitingPeers&) = delete;
    ~AwaitingPeers();
};

}  // namespace wavtune
