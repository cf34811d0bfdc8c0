#include "core/data/clips/usability.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <thread>
#include <tuple>

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/parallel.h"
#include "core/base/stop_signal.h"
#include "core/speech/text/vocabulary.h"

namespace wavtune::data {

std::string whyUnalignable(const Clip& clip, std::span<const int64_t> labels, int64_t frames) {
    if (labels.empty()) {
        return fmt::format("the transcript is empty, or only punctuation; write what is said in {}",
                           clip.audio);
    }
    if (const int64_t needed = speech::framesNeeded(labels); needed > frames) {
        return fmt::format(
            "the transcript needs {}, with a blank between repeated letters, and the {:.2f} s of {} give {}; "
            "check that they belong together",
            countOf(needed, "frame"), clip.duration, clip.audio, frames);
    }
    return "";
}

std::string whyInaudible(const Clip& clip, int64_t frames) {
    return frames > 0 ? ""
                      : fmt::format("the {:.3f} s of {} are too short for the model to hear; remove the row",
                                    clip.duration, clip.audio);
}

std::string whySilent(const Clip& clip, std::span<const float> samples) {
    constexpr float kSilentRange = 2.0F / 32768;  // 16-bit dither
    const auto [lowest, highest] = std::ranges::minmax_element(samples);
    if (samples.empty() || *highest - *lowest <= kSilentRange) {
        return fmt::format("{} is silent; record it again or remove the row", clip.audio);
    }
    return "";
}

std::string whyUnlabelled(const Clip& clip) {
    return clip.label.empty() ? fmt::format("{} has no label; give its class, or remove the row", clip.audio)
                              : "";
}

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
