#include "core/data/clips/parallel_clips.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <thread>
#include <tuple>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/parallel.h"
#include "core/base/stop_signal.h"

namespace wavtune::data {

void sortOutClips(std::vector<Clip>& clips, std::vector<Problem>& problems, const std::string& task,
                  Reporter& reporter, const std::function<void(Clip&)>& inspect) {
    const int64_t total = std::ssize(clips);
    std::mutex mutex;
    std::map<size_t, Problem> faults;
    std::atomic<int64_t> done = 0;
    forEachIndex(clips.size(), [&, caller = std::this_thread::get_id()](size_t index) {
        throwIfStopped();
        if (std::this_thread::get_id() == caller) {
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
        ++done;
    });
    reporter.progress({task, total, total, "clips"});

    std::erase_if(
        clips, [&faults, first = clips.data()](const Clip& clip) { return faults.contains(&clip - first); });
    for (auto& [index, problem] : faults) {
        problems.push_back(std::move(problem));
    }
    std::ranges::stable_sort(problems, {},
                             [](const Problem& problem) { return std::tie(problem.file, problem.row); });
}

}  // namespace wavtune::data
