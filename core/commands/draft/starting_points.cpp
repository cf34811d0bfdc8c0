#include "core/commands/draft/starting_points.h"

#include <algorithm>

namespace wavtune::commands {

const ListedModel* StartingPoints::findModel(const std::string& name) const {
    const auto found = std::ranges::find(models, name, &ListedModel::name);
    return found == models.end() ? nullptr : &*found;
}

Json StartingPoints::optionsOf(const Preset& preset, const std::string& model) const {
    Json values = preset.options;
    if (const ListedModel* listed = findModel(model); listed != nullptr && listed->isLarge) {
        values.update(preset.forLargeModels);
    }
    return values;
}

const Preset* StartingPoints::presetOf(const config::Options& options) const {
    const auto found = std::ranges::find_if(presets, [&](const Preset& preset) {
        const Json values = optionsOf(preset, options.text("model_name_or_path"));
        const auto items = values.items();
        return std::all_of(items.begin(), items.end(),
                           [&](const auto& item) { return options.value(item.key()) == item.value(); });
    });
    return found == presets.end() ? nullptr : &*found;
}

const Preset& StartingPoints::presetFor(const std::string& task, double hours, bool onGpus) const {
    return *std::find_if(presets.rbegin(), presets.rend(), [&](const Preset& preset) {
        return preset.suits(task) && (!preset.fromHours || (onGpus && hours >= *preset.fromHours));
    });
}

}  // namespace wavtune::commands
