#include "core/options/config_file.h"

#include "core/base/error.h"
#include "core/run/run_folder.h"

namespace wavtune {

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
