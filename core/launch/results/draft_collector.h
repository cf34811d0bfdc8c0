#pragma once

#include <exception>
#include <functional>
#include <thread>
#include <vector>

#include "core/launch/job/draft_spool.h"
#include "core/launch/job/job.h"

namespace wavtune::launch {

/// Takes the drafts from the workers while they run. It has a thread of its own, so that neither they nor
/// their watchdog wait for a recording to be cut and written.
class DraftCollector {
public:
    using Taker = std::function<void(int64_t clip, eval::Draft draft)>;

    /// If `take` throws, the job is stopped.
    DraftCollector(const Job& job, Taker take);

    /// Call it once the workers have ended, in whatever way. Takes the rest, and throws what `take` threw.
    void finish();

private:
    void collect();

    std::vector<DraftSpool> spools_;
    Taker take_;
    std::exception_ptr failure_;
    std::jthread thread_;
};

}  // namespace wavtune::launch
