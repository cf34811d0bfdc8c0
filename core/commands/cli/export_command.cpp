#include "core/base/error.h"
#include "core/base/format.h"
#include "core/commands/cli/commands.h"
#include "core/commands/export/exported_folder.h"
#include "core/data/hub/hub_upload.h"
#include "core/speech/weights/weight_store.h"
#include "core/train/run/run_summary.h"

namespace wavtune::commands {
namespace {

/// A run stands for its best model.
fs::path modelToExport(const fs::path& named) {
    const train::RunFolder run(train::homeOfModel(named));
    requireNoSweep(named);
    if (!fs::exists(run.config())) {
        throw InputError("{} is not a run folder; give the --output_dir of `wavtune train`", named.string());
    }
    const std::vector<fs::path> models = run.root() == named ? train::modelsIn(run) : std::vector{named};
    if (models.empty()) {
        throw InputError("the run in {} has no model yet; wait for its first checkpoint", named.string());
    }
    return models.front();
}

/// Empty unless it is asked for. Its faults show before the export takes its time.
std::optional<data::HubUpload> plannedUpload(const config::Options& asked, Reporter& reporter) {
    const Json& flags = asked.givenFlags();
    if (flags.value("push_to_hub", Json()) != true) {
        if (flags.contains("hub_model_id")) {
            reporter.warning("Nothing is uploaded to --hub_model_id without --push_to_hub.");
        }
        return std::nullopt;
    }
    const data::HubSettings settings({.token = asText(flags.value("hub_token", Json(asked.text("token"))))});
    return std::optional<data::HubUpload>(std::in_place, settings,
                                          asText(flags.value("hub_model_id", Json(""))), reporter);
}

std::string publish(data::HubUpload& upload, const fs::path& folder, const std::vector<std::string>& files,
                    const config::Options& asked, bool mayAsk, Reporter& reporter) {
    const bool mayBePublic = asked.givenFlags().value("hub_private_repo", Json()) == false;
    reporter.info(fmt::format("These files go to {}, which {}:", asText(asked.givenFlags()["hub_model_id"]),
                              mayBePublic ? "may be public" : "must be private"));
    for (const std::string& file : files) {
        reporter.info(fmt::format("  {} ({})", file, formatBytes(openRegularFile(folder / file).size)));
    }
    if (mayAsk && hasPersonAtTerminal() && !agreesTo("Upload them?")) {
        throw InputError("nothing was uploaded; the export is in {}", folder.string());
    }
    return upload.upload(folder, files, mayBePublic);
}

}  // namespace

void exportCommand(const config::CommandLine& line) {
    config::Options asked;
    line.applyTo(asked);
    RunSupervisor supervisor;
    std::optional<data::HubUpload> upload = plannedUpload(asked, supervisor);
    const fs::path named =
        line.positionals().size() == 1 ? fs::weakly_canonical(fs::absolute(line.positionals().front())) : "";

    // An export that has been looked over can be published later.
    std::optional<ExportManifest> manifest =
        upload && !named.empty() && !asked.has("output_dir") ? ExportManifest::of(named) : std::nullopt;
    if (!manifest && (named.empty() || !asked.has("output_dir"))) {
        throw InputError("name a run and a new folder: wavtune export RUN --output_dir O");
    }
    for (const char* name : kExportChoices) {
        if (manifest && asked.isGiven(name) && manifest->request.is_object() &&
            asked.value(name) != manifest->request.value(name, Json())) {
            throw InputError("{} is an export already, which --{} cannot change; export its run again",
                             named.string(), name);
        }
    }
    const fs::path output = manifest ? named : fs::weakly_canonical(asked.text("output_dir"));
    if (!manifest) {
        manifest = exportModel(modelToExport(named), output, asked, supervisor);
    }

    Json results = manifest->scores.value(speech::findWeightFile(output).value_or("").filename().native(),
                                          Json::object());
    results.update(
        {{"output_dir", output.native()}, {"files", manifest->files}, {"scores", manifest->scores}});
    if (upload) {
        results["url"] = publish(*upload, output, manifest->files, asked, !line.hasSwitch("yes"), supervisor);
    }
    fmt::print("{}\n", line.hasSwitch("json") ? toLine(results)
                       : upload               ? "Published " + asText(results["url"])
                                              : "Wrote " + printable(output.native()));
}

}  // namespace wavtune::commands
