#include "core/train/run/checkpoint.h"

#include <set>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/train/run/event_log.h"
#include "core/train/run/model_folder.h"

namespace wavtune::train {
namespace {

Json readStateFile(const fs::path& checkpoint) {
    if (!fs::exists(checkpoint / kStateFile)) {
        throw InputError("{} is not a wavtune checkpoint: it has no {}", checkpoint.string(), kStateFile);
    }
    return readJsonObject(checkpoint / kStateFile);
}

/// The checkpoints' steps in rising order, less those that a resume from an earlier step has abandoned.
std::vector<int64_t> checkpointStepsOfBranch(const RunFolder& folder) {
    std::vector<int64_t> steps = folder.checkpointSteps();
    std::set<int64_t> abandoned;
    EventReader reader(folder.events());
    do {
        for (const TimedEvent& timed : reader.poll(kMiB)) {
            if (const auto* saved = std::get_if<CheckpointEvent>(&timed.event)) {
                abandoned.erase(saved->step);
            } else if (const auto* start = std::get_if<StartEvent>(&timed.event);
                       start != nullptr && start->step > 0) {
                abandoned.insert(std::ranges::upper_bound(steps, start->step), steps.end());
                abandoned.erase(start->step);
            }
        }
    } while (reader.hasMore());
    // With no other left, as when a person has deleted them, an abandoned one is better than step 0.
    if (abandoned.size() < steps.size()) {
        std::erase_if(steps, [&abandoned](int64_t step) { return abandoned.contains(step); });
    }
    return steps;
}

}  // namespace

void writeTrainingState(const fs::path& checkpoint, const TrainingState& state) {
    Json content = state;
    content["format_version"] = kRunFormatVersion;
    for (const auto& file : fs::directory_iterator(checkpoint)) {
        content["file_sizes"][file.path().filename().string()] = file.file_size();
    }
    writeJson(checkpoint / kStateFile, content);
}

TrainingState readTrainingState(const fs::path& checkpoint) {
    const Json content = readStateFile(checkpoint);
    const fs::path file = checkpoint / kStateFile;
    requireKnownFormat(content, file);
    try {
        auto state = content.get<TrainingState>();
        if (state.step >= 0 && (state.plan.clipsPerUpdate > 0 || state.plan.secondsPerUpdate > 0)) {
            return state;
        }
    } catch (const Json::exception& error) {
        throw InputError("{} is damaged ({}); resume from another checkpoint", file.string(), error.what());
    }
    throw InputError("{} is damaged (no step or batch size); resume from another checkpoint", file.string());
}

bool isHfCheckpoint(const fs::path& checkpoint) {
    return !fs::exists(checkpoint / kStateFile) &&
           (fs::exists(checkpoint / kHfOptimizerFile) || fs::exists(checkpoint / "training_args.bin"));
}

void requireWholeCheckpoint(const fs::path& checkpoint) {
    if (isHfCheckpoint(checkpoint)) {
        // The Trainer writes it last.
        readJsonObject(RunFolder(checkpoint).trainerState(), NonFinite::AsNull);
        return;
    }
    const Json sizes = readStateFile(checkpoint).value("file_sizes", Json::object());
    for (const auto& [name, size] : sizes.items()) {
        std::error_code missing;
        if (size != fs::file_size(checkpoint / name, missing) &&
            (missing || name.ends_with(".safetensors"))) {
            throw InputError("{} is {}", (checkpoint / name).string(),
                             missing ? "missing" : "not of the size written");
        }
        // People edit the small files by hand, so those need only be readable.
        if (name.ends_with(".json")) {
            readJsonObject(checkpoint / name);
        }
    }
}

bool isWholeCheckpoint(const fs::path& checkpoint) {
    try {
        requireWholeCheckpoint(checkpoint);
        return true;
    } catch (const InputError&) {
        return false;
    }
}

std::optional<fs::path> newestWholeCheckpoint(const RunFolder& folder, Reporter& reporter) {
    std::vector<int64_t> steps = checkpointStepsOfBranch(folder);
    std::ranges::reverse(steps);
    for (const int64_t step : steps) {
        try {
            requireWholeCheckpoint(folder.checkpoint(step));
            return folder.checkpoint(step);
        } catch (const InputError& error) {
            reporter.warning(fmt::format("Passing over the damaged checkpoint-{}: {}", step, error.what()));
        }
    }
    if (!steps.empty()) {
        throw InputError(
            "no checkpoint in {} is whole; mend one, or start again with --overwrite_output_dir instead of "
            "resuming",
            folder.root().string());
    }
    return std::nullopt;
}

void removeOldCheckpoints(const RunFolder& folder, int64_t step, int64_t limit) {
    std::vector<int64_t> steps = folder.checkpointSteps();
    std::erase_if(steps, [step](int64_t other) { return other > step; });
    for (int64_t kept = 0; !steps.empty() && kept < limit; steps.pop_back()) {
        kept += isWholeCheckpoint(folder.checkpoint(steps.back())) ? 1 : 0;
    }
    for (const int64_t old : steps) {
        if (isOwnCheckpoint(folder.checkpoint(old)) && holdsOnlyModel(folder.checkpoint(old))) {
            removeCheckpoint(folder, old);
        }
    }
}

void removeCheckpoint(const RunFolder& folder, int64_t step) {
    // Renamed first, so that a kill leaves no half of a checkpoint behind.
    fs::remove_all(folder.staging());
    fs::rename(folder.checkpoint(step), folder.staging());
    fs::remove_all(folder.staging());
}

}  // namespace wavtune::train
