#include "core/launch/options/config_file.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/moved_files.h"
#include "core/base/remote_paths.h"
#include "core/base/unicode.h"
#include "core/config/places.h"
#include "core/launch/hf/recipes.h"
#include "core/train/run/run_folder.h"

namespace wavtune::launch {
namespace {

/// A path further off than this is unlikely to move along with the config.
constexpr int kMostLevelsUp = 1;

std::string travellingPath(const fs::path& path, const fs::path& folder) {
    const fs::path relative = path.lexically_relative(folder);
    const auto levelsUp = std::count(relative.begin(), relative.end(), "..");
    const bool sharesOnlyRoot = levelsUp >= std::distance(folder.begin(), folder.end()) - 1;
    if (levelsUp <= kMostLevelsUp && !sharesOnlyRoot) {
        // With the dot, a folder cannot be taken for a hub name, or for "~".
        return levelsUp > 0 || relative == "." ? relative : "." / relative;
    }
    const fs::path home = environmentValue("HOME");
    const fs::path fromHome = home.has_relative_path() ? path.lexically_relative(home) : "";
    return fromHome.empty() || *fromHome.begin() == ".." ? path : "~" / fromHome;
}

/// "--Learning-Rate" and "learning rate" are learning_rate.
std::string optionNameOfKey(std::string_view key) {
    std::string name = lowerCased(trimmed(key));
    name.erase(0, name.starts_with("--") ? 2 : 0);
    std::ranges::replace_if(
        name, [](char character) { return character == '-' || character == ' '; }, '_');
    return name;
}

bool isCommentKey(std::string_view name) {
    return name.starts_with("_comment") || name.starts_with("__comment") || name.starts_with("//") ||
           name.starts_with('#') || name == "$schema";
}

/// Takes the decimal comma of "0,5", and the backslashes of a path from Windows.
Json valueAsMeant(const std::string& name, const Json& value, const fs::path& folder) {
    const config::OptionSpec* spec = config::findOption(name);
    if (spec != nullptr && spec->type == config::OptionType::List) {
        // Options::set keeps a list as text, so it would leave these to start at the current folder.
        const auto fromFolder = [&folder](const std::string& place) {
            const fs::path path = folder / expandHome(place);
            std::error_code hidden;
            return fs::exists(path, hidden) ? path.lexically_normal().string() : place;
        };
        return config::withPlacesChanged(*spec, value, fromFolder, folder);
    }
    if (spec == nullptr || !value.is_string()) {
        return value;
    }
    std::string text = value;
    if (spec->type == config::OptionType::Number || spec->type == config::OptionType::Integer) {
        text = trimmed(text);
        // In "1,000" the comma may set thousands apart, so the option refuses it.
        const size_t comma = text.find(',');
        if (comma != std::string::npos && (text.size() - comma != 4 || text.starts_with("0,"))) {
            text[comma] = '.';
        }
    } else if (std::error_code unreadable; spec->type != config::OptionType::Text && !text.starts_with('{') &&
                                           !text.starts_with('/') && !fs::exists(folder / text, unreadable)) {
        std::ranges::replace(text, '\\', '/');
    }
    return text;
}

void followMovedPlaces(config::Options& options) {
    const MovedFiles moved;
    const auto current = [&moved](const std::string& place) { return moved.current(place); };
    for (const config::OptionSpec& spec : config::optionTable()) {
        Json value = options.value(spec.name);
        if (spec.name == "recordings") {
            for (Json& place : value) {
                place = current(place);
            }
        } else if (spec.group == config::OptionGroup::Data && config::namesPlaces(spec) &&
                   options.has(spec.name)) {
            value = config::withPlacesChanged(spec, value, current);
        }
        if (value != options.value(spec.name)) {
            options.set(spec.name, value);
        }
    }
}

}  // namespace

void applyConfigFile(const fs::path& file, config::Options& options) {
    Json config = readJsonObject(file);
    requireKnownFormat(config, file);
    const bool isWrittenByUs = config.erase("format_version") > 0;
    const fs::path folder = fs::absolute(file).parent_path();
    try {
        for (const auto& [key, value] : config.items()) {
            if (const std::string name = optionNameOfKey(key); !isCommentKey(name)) {
                options.set(name, valueAsMeant(name, value, folder), folder);
            }
        }
    } catch (const InputError& error) {
        throw InputError("{}: {}", file.string(), error.what());
    }
    // A run's own config describes the folder that it is in, wherever that has been moved.
    const train::RunFolder run(folder);
    if (file.filename() == run.config().filename() && fs::exists(run.events())) {
        options.set("output_dir", folder.string());
    }
    // It lists every option, whether anyone asked for it or not.
    if (isWrittenByUs) {
        followMovedPlaces(options);
        options.inherit();
    }
}

void writeConfigFile(const fs::path& file, const config::Options& options) {
    Json config = options.saved();
    config["format_version"] = kRunFormatVersion;
    writeJson(file, config);
}

void exportConfigFile(const fs::path& file, const config::Options& options) {
    const fs::path folder = fs::weakly_canonical(fs::absolute(file).parent_path());
    Json config = {{"format_version", kRunFormatVersion}};
    for (const config::OptionSpec& spec : config::optionTable()) {
        // The recipe would fill in an option that is left out.
        if (!spec.saved || (!options.has(spec.name) && findRecipe(options.text("recipe")) == nullptr)) {
            continue;
        }
        config[std::string(spec.name)] =
            config::withPlacesChanged(spec, options.value(spec.name), [&folder](const std::string& place) {
                const std::optional<RemotePath> remote = RemotePath::behind(place);
                return remote                   ? remote->path.native()
                       : place.starts_with('/') ? travellingPath(place, folder)
                                                : place;
            });
    }
    writeJson(file, config);
}

fs::path outputDirOf(const fs::path& file) {
    config::Options options;
    applyConfigFile(file, options);
    if (!options.has("output_dir")) {
        throw InputError("{} has no \"output_dir\"; add the folder that the run should write to",
                         file.string());
    }
    return options.text("output_dir");
}

}  // namespace wavtune::launch
