#include "core/train/run/model_folder.h"

#include <algorithm>
#include <array>

#include "core/base/folders.h"

namespace wavtune {
namespace {

constexpr auto kModelFileNames = std::to_array<std::string_view>(
    {"config.json", "model.safetensors", "preprocessor_config.json", "processor_config.json", "vocab.json",
     "added_tokens.json", "tokenizer_config.json", "special_tokens_map.json"});

constexpr auto kNamesKeptWithModel = std::to_array<std::string_view>(
    {"eval_results.json", "predictions.jsonl", "predictions.logits", "trainer_state.json",
     "optimizer.safetensors", "unmerged.safetensors", "wavtune_state.json"});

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
    return fs::exists(checkpoint / "wavtune_state.json") || fs::exists(checkpoint / "optimizer.safetensors");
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

}  // namespace wavtune
