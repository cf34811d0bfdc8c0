#include "core/base/stop_signal.h"

#include <atomic>
#include <chrono>

#include "core/base/error.h"

namespace wavtune {
namespace {

std::atomic<int> caughtSignal = 0;
std::atomic<std::chrono::steady_clock::time_point> caughtAt;
std::atomic<bool> urgent = false;
std::atomic<bool> saveRequested = false;

void noteSignal(int signal) {
    const auto now = std::chrono::steady_clock::now();
    if (std::chrono::steady_clock::time_point first; caughtAt.compare_exchange_strong(first, now)) {
        caughtSignal = signal;
    } else if (signal != SIGHUP && now - first > std::chrono::seconds(1)) {
        // A signal within a second is the same request: `timeout` signals the process, and then its group.
        urgent = true;
    }
}

}  // namespace

sigset_t caughtSignals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : kStopSignals) {
        sigaddset(&signals, signal);
    }
    sigaddset(&signals, kSaveSignal);
    return signals;
}

void catchStopSignals() {
    struct sigaction action {};
    action.sa_handler = noteSignal;
    action.sa_flags = SA_RESTART;
    for (const int signal : kStopSignals) {
        struct sigaction inherited {};
        sigaction(signal, nullptr, &inherited);
        if (signal != SIGHUP || inherited.sa_handler != SIG_IGN) {
            sigaction(signal, &action, nullptr);
        }
    }
    action.sa_handler = [](int) { saveRequested = true; };
    sigaction(kSaveSignal, &action, nullptr);
    // Workers start with them blocked.
    const sigset_t signals = caughtSignals();
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

int stopSignal() {
    return caughtSignal;
}

bool stopIsUrgent() {
    return urgent;
}

bool takeSaveRequest() {
    return saveRequested.exchange(false);
}

void throwIfStopped() {
    if (caughtSignal != 0) {
        throw Stopped(caughtSignal);
    }
}

}  // namespace wavtune
