#include "model/training/rank.h"

#include <fmt/core.h>

#include "core/data/clips/problem.h"
#include "core/data/clips/usability.h"

namespace wavtune {

int64_t Rank::loaderThreads() const {
    if (asked.worker.loaderThreads > 0) {
        return asked.worker.loaderThreads;
    }
    // One thread decodes far faster than a CPU trains, but not than a GPU does.
    const int64_t cores = ownCores();
    return backend.device().is_cpu() ? 1 : std::clamp<int64_t>(cores - 1, 1, 6);
}

MicroBatch Rank::pack(const std::vector<LoadedClip>& clips, const std::vector<Clip>& rows,
                      std::optional<RandomKey> updateKey, BlockWalk& walk) const {
    constexpr size_t kNamedClips = 4;
    MicroBatch microBatch;
    walk.compute([&] {
        microBatch =
            MicroBatch(clips, network.config(), network.device(), asked.worker.averagesLoss, updateKey);
    });
    for (size_t i = 0; i < std::min(clips.size(), kNamedClips); ++i) {
        microBatch.description +=
            (i > 0 ? ", " : "") + fs::path(rows[clips[i].index].audio).filename().string();
    }
    if (clips.size() > kNamedClips) {
        microBatch.description += fmt::format(" and {} more", clips.size() - kNamedClips);
    }
    return microBatch;
}

void Rank::nameUnusable(const std::vector<Problem>& own, std::set<std::string>& named) const {
    for (const Problem& problem : gather(own)) {
        const auto [description, isNew] = named.insert(describeProblem(problem));
        if (isNew && leads()) {
            events.warning("Set aside " + *description);
        }
    }
}

}  // namespace wavtune
