#pragma once

#include "core/config/options.h"

namespace wavtune::commands {

struct ListedModel {
    std::string name;  ///< on the hub
    std::string title;
    std::string size;
    std::string languages;
    bool isLarge = false;
    Json config = Json::object();  ///< enough of its config.json to plan memory before it is downloaded

    static void fields(auto& self, auto visit) {
        visit("name", self.name);
        visit("title", self.title);
        visit("size", self.size);
        visit("languages", self.languages);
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
    Json options;
    Json forLargeModels = Json::object();

    bool suits(const std::string& wanted) const { return task.empty() || task == wanted; }

    static void fields(auto& self, auto visit) {
        visit("name", self.name);
        visit("title", self.title);
        visit("summary", self.summary);
        visit("task", self.task);
        visit("from_hours", self.fromHours);
        visit("options", self.options);
        visit("for_large_models", self.forLargeModels);
    }
};

/// The content of resources/starting_points.json.
struct StartingPoints {
    Json newRun;  ///< the options of a new run that no preset sets
    std::string modelForGpus;
    std::string modelForCpus;
    std::vector<ListedModel> models;
    std::vector<Preset> presets;  ///< by rising fromHours

    /// Null for any other model.
    const ListedModel* findModel(const std::string& name) const;
    Json optionsOf(const Preset& preset, const std::string& model) const;
    /// The preset all of whose values the options have; else null.
    const Preset* presetOf(const config::Options& options) const;
    const Preset& presetFor(const std::string& task, double hours, bool onGpus) const;

    static void fields(auto& self, auto visit) {
        visit("new_run", self.newRun);
        visit("model_for_gpus", self.modelForGpus);
        visit("model_for_cpus", self.modelForCpus);
        visit("models", self.models);
        visit("presets", self.presets);
    }
};

}  // namespace wavtune::commands
