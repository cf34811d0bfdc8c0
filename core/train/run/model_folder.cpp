#include "core/train/run/model_folder.h"

#include <algorithm>
#include <array>

#include "core/base/folders.h"
#include "core/speech/network/model_description.h"
#include "core/train/run/checkpoint.h"
#include "core/train/run/ledger.h"

namespace wavtune::train {
namespace {

constexpr auto kModelFileNames = std::to_array<std::string_view>(
    {"config.json", speech::kWeightsFile, "preprocessor_config.json", "processor_config.json", "vocab.json",
     "added_tokens.json", "tokenizer_config.json", "special_tokens_map.json"});

constexpr auto kNamesKeptWithModel = std::to_array<std::string_view>(
    {"eval_results.json", "predictions.jsonl", "predictions.logits", "trainer_state.json", kOptimizerFile,
     speech::kUnmergedWeightsFile, kStateFile});

/// A free name in `abandoned/`. The ledger learns of the weights first, in case of a kill.
fs::path makeRoomForAbandoned(const RunFolder& run, const fs::path& model, const std::string& name) {
    Ledger(run.root()).add(model / speech::kWeightsFile, Writer::Training);
    fs::create_directories(run.abandoned());
    fs::path target = run.abandoned() / name;
    for (int number = 2; fs::exists(target); ++number) {
        target.replace_filename(fmt::format("{}-{}", name, number));
    }
    return target;
}

}  // namespace

bool isModelFile(const fs::path& file) {
    const std::string name = file.filename();
    return std::ranges::count(kModelFileNames, name) > 0 ||
           (name.starts_with("adapter.") && name.ends_with(".safetensors"));
}

bool isKeptWithModel(const fs::path& file) {
    return isModelFile(file) || std::ranges::count(kNamesKeptWithModel, file.filename().native()) > 0;
}

bool holdsOnlyModel(const fs::path& folder) {
    return fs::is_directory(fs::symlink_status(folder)) &&
           std::ranges::all_of(entriesIn(folder), isKeptWithModel);
}

bool isOwnCheckpoint(const fs::path& checkpoint) {
    return fs::exists(checkpoint / kStateFile) || fs::exists(checkpoint / kOptimizerFile);
}

void copyModel(const fs::path& folder, const fs::path& target) {
    fs::create_directory(target);
    for (const fs::path& file : entriesIn(folder)) {
        if (isKeptWithModel(file)) {
            fs::copy(file, target);
        }
    }
}

void publishModel(const fs::path& staged, const fs::path& target) {
    for (const fs::path& entry : entriesIn(target)) {
        // Copied, not moved: a kill may leave `staged` behind, and the next run removes that.
        if (!isKeptWithModel(entry)) {
            fs::copy(entry, staged / entry.filename(),
                     fs::copy_options::recursive | fs::copy_options::copy_symlinks);
        }
    }
    publishFolder(staged, target);
}

void abandonCheckpoint(const RunFolder& run, int64_t step) {
    if (const fs::path folder = run.checkpoint(step);
        fs::exists(folder / speech::kWeightsFile) && isWholeCheckpoint(folder)) {
        fs::rename(folder, makeRoomForAbandoned(run, folder, folder.filename()));
    }
}

void abandonFinalModelAfter(const RunFolder& run, int64_t step) {
    if (!fs::exists(run.root() / speech::kWeightsFile) || !fs::exists(run.trainerState())) {
        return;
    }
    const Json finalStep = readJsonObject(run.trainerState()).value("global_step", Json());
    if (!finalStep.is_number_integer() || finalStep <= step) {
        return;
    }
    const fs::path target = makeRoomForAbandoned(run, run.root(), "final-" + asText(finalStep));
    fs::create_directory(target);
    for (const fs::path& file : entriesIn(run.root())) {
        if (isKeptWithModel(file)) {
            fs::rename(file, target / file.filename());
        }
    }
    fs::remove(run.trainResults());
}

}  // namespace wavtune::train
