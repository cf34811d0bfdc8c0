#include "model/training/rank.h"

#include "core/data/usability.h"

namespace wavtune {

int64_t Rank::loaderThreads() const {
    if (const int64_t asked = job.options.integer("dataloader_num_workers"); asked > 0) {
        return asked;
    }
    // One thread decodes far faster than a CPU trains, but not than a GPU does.
    const int64_t cores = std::thread::hardware_concurrency() / collectives.ranks();
    return backend.device().is_cpu() ? 1 : std::clamp<int64_t>(cores - 1, 1, 6);
}

double Rank::passSeconds(int64_t bytesPerFrame) const {
    if (job.options.has("pass_seconds")) {
        return job.options.number("pass_seconds");
    }
    const int64_t samples = backend.framesPerPass(bytesPerFrame) * network.config().hop();
    return collectives.min(static_cast<double>(samples) / kSampleRate);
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
