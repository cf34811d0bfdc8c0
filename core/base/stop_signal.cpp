#include "core/base/stop_signal.h"

#include <atomic>
#include <csignal>

#include "core/base/error.h"

namespace wavtune {
namespace {

std::atomic<int> caughtSignal = 0;
std::atomic<int> caughtCount = 0;

void noteSignal(int signal) {
    caughtSignal = signal;
    ++caughtCount;
}

}  // namespace

void catchStopSignals() {
    struct sigaction action {};
    action.sa_handler = noteSignal;
    action.sa_flags = SA_RESTART;
    sigset_t stops;
    sigemptyset(&stops);
    for (const int signal : {SIGINT, SIGTERM}) {
        sigaction(signal, &action, nullptr);
        sigaddset(&stops, signal);
    }
    // Workers start with them blocked.
    pthread_sigmask(SIG_UNBLOCK, &stops, nullptr);
}

int stopSignal() {
    return caughtSignal;
}

int stopSignalCount() {
    return caughtCount;
}

void throwIfStopped() {
    if (caughtSignal != 0) {
        throw Stopped(caughtSignal);
    }
}

}  // namespace wavtune
