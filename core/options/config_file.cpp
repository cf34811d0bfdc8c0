#include "core/options/config_file.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/run/run_folder.h"

namespace wavtune {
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

}  // namespace

void applyConfigFile(const fs::path& file, Options& options) {
    Json config = readJsonObject(file);
    requireKnownFormat(config, file);
    config.erase("format_version");
    const fs::path folder = fs::absolute(file).parent_path();
    try {
        for (const auto& [name, value] : config.items()) {
            options.set(name, value, folder);
        }
    } catch (const InputError& error) {
        throw InputError("{}: {}", file.string(), error.what());
    }
    // A run's own config describes the folder that it is in, wherever that has been moved.
    const RunFolder run(folder);
    if (file.filename() == run.config().filename() && fs::exists(run.events())) {
        options.set("output_dir", folder.string());
    }
}

void writeConfigFile(const fs::path& file, const Options& options) {
    Json config = options.saved();
    config["format_version"] = kRunFormatVersion;
    writeJson(file, config);
}

void exportConfigFile(const fs::path& file, const Options& options) {
    const fs::path folder = fs::weakly_canonical(fs::absolute(file).parent_path());
    Json config = {{"format_version", kRunFormatVersion}};
    for (const OptionSpec& spec : optionTable()) {
        if (!spec.saved || !options.has(spec.name)) {
            continue;
        }
        Json& value = config[std::string(spec.name)] = options.value(spec.name);
        const bool mayBePath = spec.type == OptionType::Path || spec.type == OptionType::PathOrName;
        if (mayBePath && options.text(spec.name).starts_with('/')) {
            value = travellingPath(options.text(spec.name), folder);
        }
    }
    writeJson(file, config);
}

fs::path outputDirOf(const fs::path& file) {
    Options options;
    applyConfigFile(file, options);
    if (!options.has("output_dir")) {
        throw InputError("{} has no \"output_dir\"; add the folder that the run should write to",
                         file.string());
    }
    return options.text("output_dir");
}

}  // namespace wavtune
