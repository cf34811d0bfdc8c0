#include "core/launch/results/draft_collector.h"

#include <csignal>

#include <unistd.h>

namespace wavtune::launch {

DraftCollector::DraftCollector(const Job& job, Taker take) : take_(std::move(take)) {
    for (int64_t rank = 0; rank < std::ssize(job.devices); ++rank) {
        spools_.emplace_back(job.folder(), rank).remove();  // A killed job may have left one.
    }
    thread_ = std::jthread([this](const std::stop_token& stop) {
        try {
            for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
                collect();
            }
        } catch (const std::exception&) {
            failure_ = std::current_exception();
            kill(getpid(), SIGTERM);
        }
    });
}

void DraftCollector::collect() {
    for (bool hasMore = true; std::exchange(hasMore, false);) {
        for (DraftSpool& spool : spools_) {
            if (auto next = spool.next()) {
                take_(next->first, std::move(next->second));
                hasMore = true;
            }
        }
    }
}

void DraftCollector::finish() {
    thread_ = {};
    if (failure_) {
        std::rethrow_exception(failure_);
    }
    collect();
    for (const DraftSpool& spool : spools_) {
        spool.remove();
    }
}

}  // namespace wavtune::launch
