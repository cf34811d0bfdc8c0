#include "core/commands/export/exported_folder.h"

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/base/hub_names.h"
#include "core/base/stop_signal.h"
#include "core/base/temporary_files.h"
#include "core/eval/decoding/language_model.h"
#include "core/eval/transcript/elan_recogniser.h"
#include "core/launch/options/config_file.h"
#include "core/launch/prepare/prepare.h"
#include "core/launch/results/result_files.h"
#include "core/launch/results/trained_clips.h"
#include "core/platform/http/download.h"
#include "core/platform/libtorch/libtorch.h"
#include "core/speech/model_files.h"
#include "core/speech/onnx/onnx_files.h"
#include "core/speech/weights/int8_weights.h"
#include "core/speech/weights/safetensors.h"
#include "core/train/run/model_folder.h"
#include "core/train/run/run_summary.h"

namespace wavtune::commands {
namespace {

constexpr const char* kExportManifestFile = "export.json";
constexpr int64_t kExportFormatVersion = 1;

/// By a list of what belongs to a model, so that nothing else of the run can come along. Returns the name of
/// the weights.
std::string copyModelFiles(const fs::path& model, const fs::path& target, const std::string& type) {
    for (const fs::path& file : entriesIn(model)) {
        if (train::isModelFile(file) && (type == "fp32" || file.filename() != speech::kWeightsFile)) {
            fs::copy_file(file, target / file.filename());
        }
    }
    if (type == "int8") {
        speech::writeInt8Weights(target / speech::kInt8WeightsFile, *speech::openModelWeights(model));
    } else if (type == "fp16") {
        speech::writeSafetensors(target / speech::kWeightsFile, *speech::openModelWeights(model),
                                 speech::ElementType::Float16);
    }
    return speech::findWeightFile(target).value().filename();
}

train::EvalEvent scoreForm(const fs::path& run, const fs::path& file, RunSupervisor& supervisor) {
    const bool isOnnx = file.extension() == ".onnx";
    const TemporaryFolder scratch;
    config::Options options = optionsToEvaluateAgain(run);
    options.set("model_name_or_path", file.parent_path().native());
    options.set("output_dir", scratch.path());
    options.set("do_train", false);
    options.set("do_eval", true);
    // A language model was tuned on these clips, and whoever runs ONNX has no use for it.
    options.set("beam_width", 1);
    // These are for CPUs.
    if (isOnnx || file.filename() == speech::kInt8WeightsFile) {
        options.set("devices", "cpu");
    }
    if (isOnnx) {
        platform::requireOnnxRuntime();
    }
    supervisor.info(fmt::format("Scoring {}.", file.filename().string()));
    SilentReporter toldByTheRun;
    launch::Job job = launch::prepareJob(options, toldByTheRun);
    launch::markTrainedClips(job, run, toldByTheRun);  // The export has no record of them.
    job.onnxFile = isOnnx ? file : "";
    supervisor.run(job);
    return readJsonObject(job.folder().evalResults()).get<train::EvalEvent>();
}

/// A model is worth handing over even if its corpus is out of reach.
void scoreForms(const fs::path& run, const fs::path& folder, std::vector<launch::ExportedForm>& forms,
                RunSupervisor& supervisor) {
    for (auto& [file, scores] : forms) {
        try {
            scores = scoreForm(run, folder / file, supervisor);
        } catch (const InputError& error) {
            supervisor.warning(fmt::format("{} is not scored: {}", file, error.what()));
        }
    }
}

}  // namespace

std::optional<ExportManifest> ExportManifest::of(const fs::path& folder) {
    const fs::path file = folder / kExportManifestFile;
    if (!fs::exists(file)) {
        return std::nullopt;
    }
    const Json content = readJsonObject(file);
    requireKnownFormat(content, file, kExportFormatVersion);
    const Json names = content.value("files", Json());
    const auto isInside = [&](const Json& name) {
        return name.is_string() && staysInHubCache(name) &&
               fs::weakly_canonical(folder / asText(name)) == folder / asText(name);
    };
    if (!names.is_array() || !std::all_of(names.begin(), names.end(), isInside)) {
        throw InputError("{} does not list files of its own folder; export the run again", file.string());
    }
    const Json scores = content.value("scores", Json());
    return ExportManifest{asText(content.value("source_sha256", Json())), content.value("options", Json()),
                          names, scores.is_object() ? scores : Json::object()};
}

void requireRoomForExport(const fs::path& output) {
    if (fs::exists(fs::symlink_status(output)) && (!fs::is_directory(output) || !fs::is_empty(output))) {
        throw InputError("{} is not an empty folder; choose a new --output_dir", output.string());
    }
    if (const std::string reason = whyUnwritable(output); !reason.empty()) {
        throw InputError("cannot write to {}: {}; choose another --output_dir", output.string(), reason);
    }
}

void moveIntoPlace(const fs::path& staged, const fs::path& target) {
    if (!fs::is_directory(target)) {
        fs::rename(staged, target);
        return;
    }
    for (const fs::path& entry : entriesIn(staged)) {
        fs::rename(entry, target / entry.filename());
    }
}

ExportManifest exportModel(const fs::path& model, const fs::path& output, const config::Options& asked,
                           RunSupervisor& supervisor) {
    const train::RunFolder run(train::homeOfModel(model));
    config::Options trained;
    launch::applyConfigFile(run.config(), trained);
    const std::string adapters = trained.text("target_language");
    const speech::ModelConfig network(speech::readModelConfig(model / "config.json"), model / "config.json");
    const speech::Vocabulary vocabulary =
        speech::loadVocabulary(model, model, "").value_or(speech::Vocabulary());
    const fs::path languageModel = asked.flag("with_language_model")
                                       ? eval::ownLanguageModel(model, vocabulary, supervisor)
                                       : fs::path();
    if (asked.flag("with_language_model") && languageModel.empty()) {
        throw InputError(
            "the run has no language model that helps; leave out --with_language_model, or build one from "
            "more text with `wavtune lm`");
    }

    ExportManifest manifest{.weightsHash = platform::sha256OfFile(model / speech::kWeightsFile),
                            .scores = Json::object()};
    for (const char* name : kExportChoices) {
        manifest.request[name] = asked.value(name);
    }
    for (const fs::path& file : languageModel.empty() ? std::vector<fs::path>() : entriesIn(languageModel)) {
        if (fs::is_regular_file(file)) {
            manifest.request["language_model_sha256"].push_back(platform::sha256OfFile(file));
        }
    }
    const auto isThere = [&output](const std::string& file) { return fs::exists(output / file); };
    if (const auto earlier = ExportManifest::of(output);
        earlier && earlier->weightsHash == manifest.weightsHash && earlier->request == manifest.request &&
        std::ranges::all_of(earlier->files, isThere)) {
        supervisor.info("This model has been exported there already.");
        return *earlier;
    }
    requireRoomForExport(output);

    // The process id keeps a folder of the user's from being taken for ours.
    const PartialFile partial(fmt::format("{}.{}", output.native(), getpid()));
    const fs::path& staged = partial.path();
    fs::create_directories(staged);
    std::vector<launch::ExportedForm> forms = {{copyModelFiles(model, staged, asked.text("weights"))}};
    if (!languageModel.empty()) {
        eval::LanguageModel::load(languageModel, supervisor).save(staged, vocabulary);
    }
    for (const bool isInt8 : asked.flag("onnx") ? std::vector{false, true} : std::vector<bool>()) {
        throwIfStopped();
        const std::string& file =
            forms.emplace_back(launch::ExportedForm{isInt8 ? "model.int8.onnx" : "model.onnx"}).file;
        supervisor.info(fmt::format("Writing {}.", file));
        speech::writeOnnx(model, adapters, {staged / file, isInt8});
    }
    const std::string& language = vocabulary.rules().language;
    if (!network.task->poolsFrames) {
        writeFileAtomically(staged / eval::kRecogniserFile,
                            eval::describeRecogniser(fmt::format(
                                "{}-{:.6}", language.empty() ? "model" : language, manifest.weightsHash)));
        if (asked.flag("onnx")) {
            writeFileAtomically(staged / "tokens.txt", speech::sherpaTokensOf(vocabulary));
        }
    }
    if (fs::exists(run.best())) {
        scoreForms(run.root(), staged, forms, supervisor);
    }
    writeFileAtomically(train::RunFolder(staged).modelCard(),
                        launch::exportCardOf(trained, network, language, forms));

    for (const auto& [file, scores] : forms) {
        manifest.scores[file] = scores ? launch::resultsOf(*scores) : Json::object();
        manifest.scores[file].erase("step");
        manifest.scores[file].erase("eval_runtime");
    }
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staged)) {
        if (entry.is_regular_file()) {
            manifest.files.push_back(entry.path().lexically_relative(staged));
        }
    }
    std::ranges::sort(manifest.files);
    Json content = manifest;
    content["format_version"] = kExportFormatVersion;
    writeJson(staged / kExportManifestFile, content);
    moveIntoPlace(staged, output);
    return manifest;
}

}  // namespace wavtune::commands
