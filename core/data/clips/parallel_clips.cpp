#include "core/data/clips/parallel_clips.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <thread>
#include <tuple>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/stop_signal.h"

namespace wavtune {

void sortOutClips(std::vector<Clip>& clips, std::vector<Problem>& problems, const std::string& task,
                  Reporter& reporter, const std::function<void(Clip&)>& inspect) {
    const int64_t total = std::ssize(clips);
    std::mutex mutex;
    std::map<int64_t, Problem> faults;
    std::atomic<int64_t> next = 0;
    std::atomic<int64_t> done = 0;
    const auto work = [&](bool reports) {
        try {
            for (int64_t index = next++; index < total; index = next++, ++done) {
                throwIfStopped();
                if (reports) {
                    reporter.progress({task, done, total, "clips"});
                }
                try {
                    inspect(clips[index]);
                } catch (const InputError& error) {
                    const auto* rowError = dynamic_cast<const RowError*>(&error);
                    const std::scoped_lock lock(mutex);
                    faults[index] = {clips[index].file, clips[index].row, printable(error.what()),
                                     rowError != nullptr ? rowError->kind() : ProblemKind::BadAudio};
                }
            }
        } catch (...) {
            next = total;  // The other threads stop too.
            throw;
        }
    };
    std::vector<std::future<void>> others(std::clamp(std::thread::hardware_concurrency(), 2U, 16U) - 1);
    for (auto& other : others) {
        other = std::async(std::launch::async, work, false);
    }
    work(true);
    for (auto& other : others) {
        other.get();
    }
    reporter.progress({task, total, total, "clips"});

    std::erase_if(
        clips, [&faults, first = clips.data()](const Clip& clip) { return faults.contains(&clip - first); });
    for (auto& [index, problem] : faults) {
        problems.push_back(std::move(problem));
    }
    std::ranges::stable_sort(problems, {},
                             [](const Problem& problem) { return std::tie(problem.file, problem.row); });
}

}  // namespace wavtune
