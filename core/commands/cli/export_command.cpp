#include <unistd.h>

#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/base/format.h"
#include "core/base/temporary_files.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/run_supervisor.h"
#include "core/eval/decoding/language_model.h"
#include "core/launch/options/config_file.h"
#include "core/launch/prepare/prepare.h"
#include "core/launch/results/result_files.h"
#include "core/speech/model_files.h"
#include "core/speech/weights/safetensors.h"
#include "core/train/run/model_folder.h"
#include "core/train/run/run_summary.h"

namespace wavtune::commands {
namespace {

/// A run stands for its best model.
fs::path modelToExport(const fs::path& named) {
    const train::RunFolder run(train::homeOfModel(named));
    if (!fs::exists(run.config())) {
        throw InputError("{} is not a run folder; give the --output_dir of `wavtune train`", named.string());
    }
    const std::vector<fs::path> models = run.root() == named ? train::modelsIn(run) : std::vector{named};
    if (models.empty()) {
        throw InputError("the run in {} has no model yet; wait for its first checkpoint", named.string());
    }
    return models.front();
}

void requireRoomForExport(const fs::path& output) {
    if (fs::exists(fs::symlink_status(output)) && (!fs::is_directory(output) || !fs::is_empty(output))) {
        throw InputError("{} is not an empty folder; choose a new --output_dir", output.string());
    }
    if (const std::string reason = whyUnwritable(output); !reason.empty()) {
        throw InputError("cannot write to {}: {}; choose another --output_dir", output.string(), reason);
    }
}

/// By a list of what belongs to a model, so that nothing else of the run can come along.
void copyModelFiles(const fs::path& model, const fs::path& target, bool asHalf) {
    for (const fs::path& file : entriesIn(model)) {
        if (asHalf && file.filename() == speech::kWeightsFile) {
            speech::writeSafetensors(target / speech::kWeightsFile, *speech::openWeightFile(file),
                                     /*asHalf=*/true);
        } else if (train::isModelFile(file)) {
            fs::copy_file(file, target / file.filename());
        }
    }
}

/// Empty if the run has no held-out clips.
std::optional<train::EvalEvent> scoreExport(const fs::path& model, const fs::path& exported,
                                            RunSupervisor& supervisor) {
    const fs::path run = train::homeOfModel(model);
    if (!fs::exists(train::RunFolder(run).best())) {
        return std::nullopt;
    }
    const TemporaryFolder scratch;
    config::Options options = optionsToEvaluateAgain(run);
    options.set("model_name_or_path", exported.native());
    options.set("output_dir", scratch.path());
    options.set("do_train", false);
    options.set("do_eval", true);
    const launch::Job job = launch::prepareJob(options, supervisor);
    supervisor.run(job);
    return readJsonObject(job.folder().evalResults()).get<train::EvalEvent>();
}

}  // namespace

void exportCommand(const config::CommandLine& line) {
    config::Options asked;
    line.applyTo(asked);
    if (line.positionals().size() != 1 || !asked.has("output_dir")) {
        throw InputError("name a run and a new folder: wavtune export RUN --output_dir O");
    }
    const fs::path model = modelToExport(fs::weakly_canonical(fs::absolute(line.positionals().front())));
    const fs::path output = fs::weakly_canonical(asked.text("output_dir"));
    requireRoomForExport(output);
    config::Options trained;
    launch::applyConfigFile(train::RunFolder(train::homeOfModel(model)).config(), trained);
    const speech::ModelConfig network(speech::readModelConfig(model / "config.json"), model / "config.json");
    const speech::Vocabulary vocabulary =
        speech::loadVocabulary(model, model, "").value_or(speech::Vocabulary());

    RunSupervisor supervisor;
    const fs::path languageModel = asked.flag("with_language_model")
                                       ? eval::ownLanguageModel(model, vocabulary, supervisor)
                                       : fs::path();
    if (asked.flag("with_language_model") && languageModel.empty()) {
        throw InputError("the run has no language model that is switched on; build one with `wavtune lm`");
    }
    // The process id keeps a folder of the user's from being taken for ours.
    const PartialFile staged(fmt::format("{}.{}", output.native(), getpid()));
    fs::create_directories(staged.path());
    copyModelFiles(model, staged.path(), asked.text("weights") == "fp16");
    if (!languageModel.empty()) {
        eval::LanguageModel::load(languageModel, supervisor).save(staged.path(), vocabulary);
    }
    std::optional<train::EvalEvent> scores;
    try {
        scores = scoreExport(model, staged.path(), supervisor);
    } catch (const InputError& error) {  // A model is worth handing over even if its corpus is out of reach.
        supervisor.warning(fmt::format("The export is not scored: {}", error.what()));
    }
    writeFileAtomically(train::RunFolder(staged.path()).modelCard(),
                        launch::exportCardOf(trained, network, vocabulary.rules().language, scores));
    fs::rename(staged.path(), output);

    Json results = scores ? launch::resultsOf(*scores) : Json::object();
    results.erase("step");
    results["output_dir"] = output.native();
    fmt::print("{}\n", line.hasSwitch("json") ? toLine(results) : "Wrote " + printable(output.native()));
}

}  // namespace wavtune::commands
