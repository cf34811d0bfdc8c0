#include "core/base/error.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/terminal.h"
#include "core/config/settings.h"
#include "core/data/check/clean_manifest.h"
#include "core/data/labelling/labelling.h"
#include "core/launch/prepare/job_data.h"

namespace wavtune::commands {

void checkCommand(const config::CommandLine& line) {
    if (line.positionals().size() != 1) {
        throw InputError("name one manifest or folder: wavtune check DATA");
    }
    config::Options options;
    line.applyTo(options);
    data::DataSource source = launch::dataSourceAt(line.positionals().front(), options);
    source.configName = options.text("dataset_config_name");
    // With only the evaluation's split named, the default for training is what it is compared with.
    if (options.isGiven("train_split_name") || options.has("eval_split_name")) {
        source.split = options.text("train_split_name");
    }
    const fs::path cleanManifest = options.text("clean_manifest");
    if (!cleanManifest.empty()) {
        data::requireCleanManifestName(cleanManifest);
        source.keepsColumns = true;
    }
    data::CheckSettings settings{.rules = data::textRulesOf(config::RunSettings(options).labels)};
    if (options.has("eval_file")) {
        settings.eval = source;
        settings.eval->configName.clear();
        settings.eval->split.clear();
        settings.eval->path = options.text("eval_file");
    } else if (options.has("eval_split_name")) {
        settings.eval = source;
        settings.eval->split = options.text("eval_split_name");
    }
    Terminal terminal;
    const data::CheckReport report = data::checkDataset(source, terminal, settings);
    terminal.clearStatus();
    const bool withRows = line.hasSwitch("list");
    fmt::print("{}", line.hasSwitch("json") ? toLine(data::toJson(report, withRows)) + '\n'
                                            : data::describe(report, withRows));
    launch::requireClips(source, report.dataset);
    if (!cleanManifest.empty()) {
        std::fflush(stdout);
        data::writeCleanManifests(report, cleanManifest, terminal);
    }
}

}  // namespace wavtune::commands
