#include "core/launch/upkeep/run_upkeep.h"

#include "core/launch/control/corrections.h"
#include "core/launch/output/folder_contents.h"
#include "core/launch/queue/sweep.h"
#include "core/train/run/checkpoint.h"
#include "core/train/run/model_folder.h"
#include "core/train/run/state_file.h"

namespace wavtune::launch {
namespace {

/// Another run, and a place that it reads.
using RunUse = std::pair<fs::path, fs::path>;

int64_t bytesBelow(const fs::path& folder) {
    int64_t bytes = 0;
    std::error_code changing;
    for (fs::recursive_directory_iterator entry(folder, changing);
         entry != fs::recursive_directory_iterator(); entry.increment(changing)) {
        std::error_code gone;
        const uintmax_t size = entry->is_symlink(gone) ? 0 : entry->file_size(gone);
        bytes += gone ? 0 : static_cast<int64_t>(size);
    }
    return bytes;
}

/// The options of each run, by its folder: those that have begun, and those that wait in the queue or in a
/// stopped sweep.
std::map<fs::path, Json> optionsOfAllRuns() {
    std::map<fs::path, Json> runs;
    std::vector<QueuedRun> waiting = readQueue().runs;
    std::set<fs::path> parents;
    for (const train::KnownRun& run : train::knownRuns()) {
        try {
            if (const fs::path parent = fs::path(run.folder).parent_path();
                parents.insert(parent).second && holdsSweep(parent)) {
                for (const Trial& trial : train::loadStateFile<Sweep>(Sweep::fileIn(parent)).trials) {
                    waiting.push_back(trial.run);
                }
            }
            runs[run.folder] = readJsonObject(train::RunFolder(run.folder).config());
        } catch (const InputError&) {  // Without its options it cannot be repeated anyway.
        }
    }
    for (const QueuedRun& run : waiting) {
        runs.try_emplace(run.setting("output_dir"), run.settings);
    }
    return runs;
}

std::vector<RunUse> usesOf(const fs::path& folder) {
    std::vector<RunUse> uses;
    for (const auto& run : optionsOfAllRuns()) {
        for (const config::OptionSpec& spec : config::optionTable()) {
            config::withPlacesChanged(
                spec, run.second.value(spec.name, Json()), [&](const std::string& place) {
                    if (liesIn(place, folder) && !liesIn(run.first, folder) && spec.name != "output_dir") {
                        uses.emplace_back(run.first, place);
                    }
                    return place;
                });
        }
    }
    return uses;
}

std::vector<int64_t> spareCheckpointsOf(const train::RunFolder& run, const std::vector<RunUse>& uses) {
    std::vector<int64_t> steps = run.checkpointSteps();
    const train::RunState state = train::summarizeRun(run).state;
    if (state != train::RunState::Finished && !train::isCutShort(state)) {
        return {};
    }
    SilentReporter silent;
    const std::optional<fs::path> newest =
        state == train::RunState::Finished ? std::nullopt : train::newestWholeCheckpoint(run, silent);
    std::erase_if(steps, [&](int64_t step) {
        const fs::path checkpoint = run.checkpoint(step);
        return checkpoint == newest || !train::isOwnCheckpoint(checkpoint) ||
               !train::holdsOnlyModel(checkpoint) ||
               std::ranges::any_of(
                   uses, [&checkpoint](const RunUse& use) { return liesIn(use.second, checkpoint); });
    });
    return steps;
}

}  // namespace

RunStock takeStockOfRun(const fs::path& folder) {
    const train::RunFolder run(folder);
    const std::vector<RunUse> uses = usesOf(folder);
    SilentReporter toldInReview;
    RunStock stock{.bytes = bytesBelow(folder),
                   .corrections = std::ssize(correctionsMadeIn(folder, toldInReview))};
    for (const int64_t step : spareCheckpointsOf(run, uses)) {
        stock.checkpointBytes += bytesBelow(run.checkpoint(step));
    }
    for (const auto& [dependent, place] : uses) {
        if (stock.dependents.empty() || stock.dependents.back() != dependent) {
            stock.dependents.push_back(dependent);
        }
    }
    return stock;
}

void labelRun(const fs::path& folder, const train::RunLabel& label) {
    const train::ReviewFolder review(folder);
    if (const std::string reason = whyUnwritable(review.label()); !reason.empty()) {
        throw InputError("cannot write {}: {}", review.label().string(), reason);
    }
    fs::create_directory(review.root());
    Json content = label;
    content["format_version"] = kRunFormatVersion;
    writeJson(review.label(), content);
}

void freeCheckpoints(const fs::path& folder) {
    const train::RunFolder run(folder);
    const std::vector<int64_t> steps = spareCheckpointsOf(run, usesOf(folder));
    const FileDescriptor lock = run.lock();
    for (const int64_t step : steps) {
        train::removeCheckpoint(run, step);
    }
}

}  // namespace wavtune::launch
