#include "core/config/starting_points.h"

#include <algorithm>

#include "starting_points_text.h"

namespace wavtune::config {

const ListedModel* StartingPoints::findModel(const std::string& name) const {
    const auto found = std::ranges::find(models, name, &ListedModel::name);
    return found == models.end() ? nullptr : &*found;
}

Json StartingPoints::optionsOf(const Preset& preset, const std::string& model) const {
    Json values = presetDefaults;
    values.update(preset.options);
    if (const ListedModel* listed = findModel(model)) {
        values.update(listed->isLarge ? preset.forLargeModels : Json::object());
        values.update(preset.fromHours ? listed->recipe : Json::object());
    }
    return values;
}

const Preset* StartingPoints::presetOf(const Options& options) const {
    const auto found = std::ranges::find_if(presets, [&](const Preset& preset) {
        const Json values = optionsOf(preset, options.text("model_name_or_path"));
        const auto items = values.items();
        return std::all_of(items.begin(), items.end(),
                           [&](const auto& item) { return options.value(item.key()) == item.value(); });
    });
    return found == presets.end() ? nullptr : &*found;
}

const Preset& StartingPoints::presetFor(const std::string& task, double hours, bool onGpus,
                                        const std::string& model) const {
    return *std::find_if(presets.rbegin(), presets.rend(), [&](const Preset& preset) {
        const bool suitsModel = model.empty() || preset.model.empty() || preset.model == model;
        return preset.suits(task) && suitsModel &&
               (!preset.fromHours || (onGpus && hours >= *preset.fromHours));
    });
}

const StartingPoints& startingPoints() {
    static const auto kPoints = parseJson(kStartingPointsText, "starting_points.json").get<StartingPoints>();
    return kPoints;
}

void applyPreset(Options& options, const std::function<bool(std::string_view)>& keeps) {
    const StartingPoints& points = startingPoints();
    const auto preset = std::ranges::find(points.presets, options.text("preset"), &Preset::name);
    if (preset == points.presets.end()) {
        return;
    }
    const auto offer = [&](const std::string& name, const Json& value) {
        // The preset's --max_steps must not outrank a person's --num_train_epochs.
        const auto isKeptRival = [&](const OptionSpec& spec) {
            return spec.outrankedBy == name && keeps(spec.name);
        };
        if (!keeps(name) && std::ranges::none_of(optionTable(), isKeptRival)) {
            options.set(name, value);
        }
    };
    for (const auto& [name, value] :
         {std::pair("task", preset->task), {"model_name_or_path", preset->model}}) {
        if (!value.empty()) {
            offer(name, value);
        }
    }
    const Json values = points.optionsOf(*preset, options.text("model_name_or_path"));
    for (const auto& [name, value] : values.items()) {
        offer(name, value);
    }
    for (const auto& [name, value] : points.newRun.items()) {
        if (options.isUntouched(name)) {
            options.set(name, value);
        }
    }
    options.set("preset", nullptr);
}

}  // namespace wavtune::config
