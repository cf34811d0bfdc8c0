#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "core/base/stopwatch.h"

namespace wavtune::launch {

/// How often a `wavtune` looks at its workers and its peers.
inline constexpr std::chrono::milliseconds kWatchInterval(25);

/// Calls `action` on a thread of its own: at once, and then at every interval for as long as it lives.
class Ticker {
public:
    Ticker(std::chrono::milliseconds interval, std::function<void()> action)
        : thread_([interval, action = std::move(action)](const std::stop_token& stop) {
              std::mutex mutex;
              std::condition_variable_any never;
              for (std::unique_lock lock(mutex); !stop.stop_requested();) {
                  action();
                  never.wait_for(lock, stop, interval, [] { return false; });
              }
          }) {}

private:
    std::jthread thread_;
};

/// Counts only the time in which this process runs, so that a run that was suspended as a whole, as by
/// Ctrl-Z, does not wake to find that everything has timed out. It must be read often.
class AwakeClock {
public:
    double seconds() {
        constexpr double kLongestGap = 0.5;
        return seconds_ += std::min(std::exchange(sinceReading_, {}).seconds(), kLongestGap);
    }

private:
    Stopwatch sinceReading_;
    double seconds_ = 0;
};

}  // namespace wavtune::launch
