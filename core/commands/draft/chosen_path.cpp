#include "core/commands/draft/chosen_path.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/hub_names.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/config/option_table.h"
#include "core/data/clips/audio_paths.h"
#include "core/data/sources/read_dataset.h"
#include "core/data/sources/splits.h"
#include "core/eval/archive/archive.h"
#include "core/speech/omnilingual/omnilingual.h"
#include "core/speech/weights/weight_store.h"
#include "core/train/run/run_folder.h"

namespace wavtune::commands {
namespace {

/// NeMo's manifests end in .json too. Going by the keys, a config with bad syntax is still a config.
bool mentionsOption(const fs::path& file) {
    const std::string start = peekAtTextFile(file);
    // A DeepSpeed file may have no key that is also an option.
    if (start.find("\"zero_optimization\"") != std::string::npos ||
        start.find("\"enabled\"") != std::string::npos) {
        return true;
    }
    return std::ranges::any_of(config::optionTable(), [&start](const config::OptionSpec& spec) {
        return spec.name.find('_') != std::string_view::npos &&
               start.find(fmt::format("\"{}\"", spec.name)) != std::string::npos;
    });
}

std::vector<std::string> trainingSplitsOf(const fs::path& data) {
    try {
        std::vector<std::string> splits = data::listSplits(data);
        std::erase_if(splits, [](const std::string& name) {
            return data::roleOfSplit(name) != data::SplitRole::Training;
        });
        return splits;
    } catch (const InputError&) {  // Reading the data will say why.
        return {};
    }
}

Json optionsWithoutData() {
    Json options;
    for (const char* name :
         {"train_file", "eval_file", "dataset_name", "dataset_config_name", "train_split_name",
          "eval_split_name", "audio_column_name", "text_column_name", "speaker_column_name", "tier",
          "channel", "folder_names_as_text", "added_train_file", "held_out_clips"}) {
        options[name] = nullptr;
    }
    return options;
}

}  // namespace

PathKind kindOfPath(const fs::path& path) {
    if (!fs::exists(path)) {
        throw InputError("{} does not exist", path.string());
    }
    if (speech::omnilingual::isMetaFile(path)) {
        return PathKind::Model;
    }
    if (eval::Archive(path).exists()) {
        return PathKind::Archive;
    }
    if (fs::is_directory(path)) {
        if (fs::exists(train::RunFolder(path).events())) {
            return PathKind::Run;
        }
        return speech::findWeightFile(path) ? PathKind::Model : PathKind::Data;
    }
    if (const train::RunFolder around(path.parent_path());
        (path == around.config() || path == around.events()) && fs::exists(around.events())) {
        return PathKind::Run;
    }
    const std::string extension = lowerCased(path.extension().native());
    if (data::mentionsAudioFile(extension)) {
        return PathKind::Audio;
    }
    return extension == ".json" && fs::is_regular_file(path) && mentionsOption(path) ? PathKind::Config
                                                                                     : PathKind::Data;
}

Json optionsToTrainOn(const fs::path& data) {
    Json options = optionsWithoutData();
    const auto splits = fs::is_directory(data) ? trainingSplitsOf(data) : std::vector<std::string>();
    options[splits.empty() ? "train_file" : "dataset_name"] = data.string();
    if (!splits.empty()) {
        options["train_split_name"] = fmt::format("{}", fmt::join(splits, "+"));
    }
    return options;
}

Json optionsToTrainOnHub(const std::string& name, const std::string& config) {
    Json options = optionsWithoutData();
    options["dataset_name"] = name;
    options["dataset_config_name"] = config.empty() ? Json() : Json(config);
    return options;
}

Json optionsToAlsoTrainOn(const fs::path& data, const config::Options& options) {
    if (options.has("train_file")) {
        return {{"train_file", options.text("train_file") + '+' + data.string()}};
    }
    Json changes = {{"dataset_name", options.text("dataset_name") + '+' + data.string()}};
    const size_t datasets = splitJoinedPaths(options.text("dataset_name")).size();
    // Settings for the other datasets stay with those datasets.
    for (const auto& [name, own] : {std::pair<const char*, std::string>("dataset_config_name", ""),
                                    {"train_split_name", "train"},
                                    {"eval_split_name", ""}}) {
        if (const std::string chosen = options.text(name); chosen != own) {
            const std::vector<std::string> entries(chosen.find(',') == std::string::npos ? datasets : 1,
                                                   chosen);
            changes[name] = fmt::format("{},{}", fmt::join(entries, ","), own);
        }
    }
    return changes;
}

}  // namespace wavtune::commands
