#pragma once

#include "core/config/options.h"

namespace wavtune::config {

struct ListedModel {
    std::string name;  ///< on the hub
    std::string title;
    std::string size;
    std::string languages;
    std::string licence;
    bool isLarge = false;
    Json recipe =
        Json::object();  ///< its makers' values, which replace those of the presets for hours of speech
    Json config = Json::object();  ///< enough of its config.json to plan memory before it is downloaded

    static void fields(auto& self, auto visit) {
        visit("name", self.name);
        visit("title", self.title);
        visit("size", self.size);
        visit("languages", self.languages);
        visit("licence", self.licence);
        visit("recipe", self.recipe);
        visit("is_large", self.isLarge);
        visit("config", self.config);
    }
};

struct Preset {
    std::string name;
    std::string title;
    std::string summary;
    std::string task;                 ///< empty if it suits any
    std::optional<double> fromHours;  ///< of training audio; empty for those that suit a CPU
    std::string model;                ///< the one that it is made for; empty if it suits any
    Json options;
    Json forLargeModels = Json::object();

    bool suits(const std::string& wanted) const { return task.empty() || task == wanted; }

    static void fields(auto& self, auto visit) {
        visit("name", self.name);
        visit("title", self.title);
        visit("summary", self.summary);
        visit("task", self.task);
        visit("from_hours", self.fromHours);
        visit("model", self.model);
        visit("options", self.options);
        visit("for_large_models", self.forLargeModels);
    }
};

/// The content of resources/starting_points.json.
struct StartingPoints {
    Json newRun;          ///< the options of a new run that no preset sets
    Json presetDefaults;  ///< so that no preset leaves another's values behind
    std::string modelForGpus;
    std::string modelForCpus;
    std::vector<ListedModel> models;
    std::vector<Preset> presets;  ///< by rising fromHours

    /// Null for any other model.
    const ListedModel* findModel(const std::string& name) const;
    Json optionsOf(const Preset& preset, const std::string& model) const;
    /// The preset all of whose values the options have; else null.
    const Preset* presetOf(const Options& options) const;
    /// `model` is empty if the preset may choose it.
    const Preset& presetFor(const std::string& task, double hours, bool onGpus,
                            const std::string& model = {}) const;

    static void fields(auto& self, auto visit) {
        visit("new_run", self.newRun);
        visit("preset_defaults", self.presetDefaults);
        visit("model_for_gpus", self.modelForGpus);
        visit("model_for_cpus", self.modelForCpus);
        visit("models", self.models);
        visit("presets", self.presets);
    }
};

const StartingPoints& startingPoints();

/// Sets the values of `--preset`, if that is given. Those that `keeps` accepts stay as they are.
void applyPreset(Options& options, const std::function<bool(std::string_view)>& keeps);

}  // namespace wavtune::config
