#include "ui/state/new_run.h"

#include <QDateTime>
#include <QDir>

#include "core/base/error.h"
#include "core/commands/draft/chosen_path.h"
#include "core/commands/host/draft_calls.h"
#include "core/launch/hf/recipes.h"
#include "core/platform/devices/device_choice.h"
#include "core/train/schedule/lr_schedule.h"
#include "ui/base/text.h"

namespace wavtune {
namespace {

bool stillHolds(const Json& advice, const config::Options& options) {
    const auto items = advice.items();
    return !advice.is_null() && std::all_of(items.begin(), items.end(), [&](const auto& item) {
        return options.value(item.key()) == item.value();
    });
}

/// Options that are each valid may contradict each other, or leave the LR schedule without an argument.
QString settingsProblem(const config::Options& options) {
    try {
        const train::LrSchedule checked(config::RunSettings(options).lr, /*totalSteps=*/1);
        return {};
    } catch (const InputError& error) {
        return error.what();
    }
}

}  // namespace

NewRun::NewRun(const ChosenHost& host, std::string nvmlLibrary, QObject* parent)
    : QObject(parent), host_(host), devices_(draft_, host, std::move(nvmlLibrary)) {
    // One edit changes several watches. The pages get one signal, after all of them.
    settling_.setSingleShot(true);
    connect(&settling_, &QTimer::timeout, this, &NewRun::refresh);
    connect(&draft_, &DraftOptions::changed, &settling_, qOverload<>(&QTimer::start));
    connect(&model_, &ModelWatch::changed, &settling_, qOverload<>(&QTimer::start));
    connect(&data_, &DataWatch::changed, &settling_, qOverload<>(&QTimer::start));
    connect(&devices_, &DeviceWatch::changed, &settling_, qOverload<>(&QTimer::start));
    startAfresh();
    draft_.undoStack().clear();
}

void NewRun::keepIn(const fs::path& file) {
    keptIn_ = file;
    diskThread_.setMaxThreadCount(1);
    try {
        if (fs::exists(file)) {
            restore(readJsonObject(file));
        }
    } catch (
        const std::exception&) {  // A draft that cannot be read is only a draft; the window starts afresh.
    }
    connect(&draft_, &DraftOptions::changed, this, &NewRun::keep);
}

void NewRun::restore(const Json& kept) {
    Json changes = Json::object();
    for (const auto& [name, value] : kept.at("options").items()) {
        if (config::findOption(name) != nullptr && value != options().value(name)) {
            changes[name] = value;
        }
    }
    draft_.advise(changes);
    modelAdvice_ = kept.at("model_advice");
    presetAdvice_ = kept.at("preset_advice");
}

void NewRun::keep() {
    const Json state = {
        {"options", options().saved()}, {"model_advice", modelAdvice_}, {"preset_advice", presetAdvice_}};
    if (std::exchange(kept_, state) != state) {
        diskThread_.start([file = keptIn_, state] {
            try {
                fs::create_directories(file.parent_path());
                writeJson(file, state);
            } catch (const std::exception&) {  // The draft still works; it only does not outlast the window.
            }
        });
    }
}

void NewRun::startAfresh() {
    const config::StartingPoints& points = config::startingPoints();
    config::Options options;
    presetAdvice_ = points.optionsOf(points.presets.front(), {});
    for (const Json& values : {points.newRun, presetAdvice_}) {
        for (const auto& [name, value] : values.items()) {
            options.set(name, value);
        }
    }
    modelAdvice_ = {{"model_name_or_path", nullptr}};
    choosingData_.cancel();
    draft_.replace(tr("new run"), options);
    lastImport_ = {};
    emit importChanged();
}

void NewRun::adopt(const QString& title, const config::Options& options) {
    modelAdvice_ = presetAdvice_ = nullptr;
    choosingData_.cancel();
    draft_.replace(title, options);
    lastImport_ = {};
    emit importChanged();
}

void NewRun::adoptImport(const fs::path& file, const launch::ImportedOptions& imported) {
    if (imported.isDeepSpeed) {
        presetAdvice_ = nullptr;
        draft_.replace(tr("import of a DeepSpeed file"), imported.options);
    } else {
        adopt(tr("import of a config"), imported.options);
    }
    lastImport_ = {file, imported.notes};
    emit importChanged();
}

void NewRun::chooseData(const fs::path& path) {
    const auto take = [this](const Json& changes) {
        draft_.edit(tr("choice of data"), changes);
        data_.reload();
    };
    choosingData_.start(
        [path](Reporter& /*reporter*/) {
            Json changes = commands::Host::of(path).call(commands::kOptionsToTrainOn, path);
            // Of a server's answer, only the choice of splits counts.
            const Json splits = changes.value("train_split_name", Json());
            changes = commands::optionsToTrainOnHub(path, {});
            changes.update(splits.is_string() ? Json{{"train_split_name", splits}}
                                              : Json{{"dataset_name", nullptr}, {"train_file", path}});
            return changes;
        },
        take,
        [take, path](const QString& /*causeThatReadingWillShow*/) {
            take({{"train_file", path.native()}});
        });
}

void NewRun::chooseModel(const std::string& nameOrPath) {
    const config::Preset* preset = config::startingPoints().presetOf(options());
    if (preset != nullptr && !preset->model.empty() && preset->model != nameOrPath) {
        preset = &config::startingPoints().presets.front();
    }
    Json changes =
        preset != nullptr ? config::startingPoints().optionsOf(*preset, nameOrPath) : Json::object();
    presetAdvice_ = stillHolds(presetAdvice_, options()) ? changes : Json();
    modelAdvice_ = nullptr;
    changes["model_name_or_path"] = nameOrPath;
    draft_.edit(tr("choice of model"), changes);
}

void NewRun::choosePreset(const config::Preset& preset) {
    presetAdvice_ = nullptr;
    Json changes = config::startingPoints().optionsOf(preset, options().text("model_name_or_path"));
    if (!preset.model.empty()) {
        changes["model_name_or_path"] = preset.model;
    }
    draft_.edit(tr("choice of preset"), changes);
}

void NewRun::chooseRecipe(const std::string& name) {
    Json changes = launch::changesForRecipe(options(), name);
    if (launch::findRecipe(name) != nullptr && options().has("conv_head_size")) {
        // HF's scripts train the whole model.
        changes.update(config::startingPoints().presetDefaults);
    }
    if (launch::findRecipe(name) == nullptr && advisedPreset() != nullptr) {
        // Restore the preset's values that the recipe had replaced.
        const Json advised =
            config::startingPoints().optionsOf(*advisedPreset(), options().text("model_name_or_path"));
        for (const auto& [option, value] : advised.items()) {
            if (changes.contains(option)) {
                changes[option] = value;
            }
        }
    }
    draft_.edit(tr("choice of recipe"), changes);
}

void NewRun::chooseDevices(const std::string& request, int64_t count) {
    const int64_t before = devices_.chosen().empty()
                               ? 1
                               : platform::countBatchDevices(options().text("devices"), devices_.survey());
    const int64_t after = request == "auto" ? platform::countBatchDevices(request, devices_.survey()) : count;
    Json changes;
    try {
        changes = commands::keepUpdateSize(
            options(), before, after,
            data_.preview() ? data_.preview()->trainDurations : std::span<const double>());
    } catch (const InputError&) {
        // Options that contradict each other give no update size to keep. The launch bar names them.
    }
    changes["devices"] = request;
    draft_.edit(tr("choice of devices"), changes);
}

void NewRun::reload() {
    model_.reload();
    data_.reload();
}

const config::Preset* NewRun::advisedPreset() const {
    return data_.preview() && devices_.isKnown()
               ? &config::startingPoints().presetFor(
                     options().text("task"), data_.preview()->train.seconds / 3600, devices_.wantsGpus(),
                     stillHolds(modelAdvice_, options()) ? "" : options().text("model_name_or_path"))
               : nullptr;
}

std::optional<commands::UpdateSize> NewRun::updateSize() const {
    if (!data_.preview() || devices_.chosen().empty() || !settingsProblem(options()).isEmpty()) {
        return std::nullopt;
    }
    return commands::updateSizeOf(options(),
                                  platform::countBatchDevices(options().text("devices"), devices_.survey()),
                                  data_.preview()->trainDurations);
}

std::function<train::MemoryPlan()> NewRun::planner(const std::optional<train::Hardware>& hardware) const {
    if (!data_.preview() || devices_.chosen().empty() || model_.facts()->config.is_null()) {
        return {};
    }
    return [hardware, draft = options(), model = model_.facts(), clips = data_.preview(),
            devices = devices_.chosen(), resources = devices_.machine().resources] {
        return commands::planDraft(draft, *model, *clips,
                                   hardware ? *hardware : train::hardwareOf(devices, resources));
    };
}

bool NewRun::isBusy() const {
    return choosingData_.isRunning() || data_.isBusy() || model_.isBusy() || !devices_.isKnown() ||
           settling_.isActive();
}

QString NewRun::obstacle() const {
    if (!draft_.faults().empty()) {
        return draft_.faults().begin()->second;
    }
    if (isBusy()) {
        return {};
    }
    for (const QString& problem :
         {data_.problem(), model_.problem(), devices_.problem(), settingsProblem(options())}) {
        if (!problem.isEmpty()) {
            return problem;
        }
    }
    if (options().has("output_dir") && commands::Host::of(options().text("output_dir")) != host()) {
        return tr(
            "The run folder is on another machine than the one chosen. Clear it on the Model page, or write "
            "it as server:path.");
    }
    return options().has("model_name_or_path") ? QString() : tr("Choose a model.");
}

fs::path NewRun::automaticFolderStem() const {
    const bool isCorpus = !options().has("train_file");
    fs::path data = options().text(isCorpus ? "dataset_name" : "train_file");
    if (data.has_extension() &&
        !isCorpus) {  // Manifests tend to be called train.csv; their folders say more.
        data = data.parent_path();
    }
    return host().mirrorOf(host().isLocal() ? toPath(QDir::homePath()) : "~") / "wavtune-runs" /
           (data.has_filename() ? data.filename() : "run");
}

config::Options NewRun::completed() const {
    config::Options complete = options();
    if (!complete.has("output_dir")) {
        // No two runs get the same name, even if they are queued within a second.
        static QDateTime newest;
        const QDateTime now = QDateTime::currentDateTime();
        newest = newest.isValid() ? std::max(now, newest.addSecs(1)) : now;
        complete.set("output_dir",
                     automaticFolderStem().native() + newest.toString("-yyyyMMdd-hhmmss").toStdString());
    }
    return complete;
}

void NewRun::refresh() {
    advise();
    if (!settling_.isActive()) {
        emit changed();
    }
}

void NewRun::advise() {
    if (!devices_.isKnown()) {
        return;
    }
    const config::StartingPoints& points = config::startingPoints();
    const config::Preset* preset = points.presetOf(options());
    if (stillHolds(presetAdvice_, options()) && advisedPreset() != nullptr) {
        preset = advisedPreset();
    }
    Json changes = Json::object();
    std::string model = options().text("model_name_or_path");
    // A person's changes to a preset are meant for the model that came with it.
    const bool keepsModel = preset == nullptr && !model.empty() &&
                            std::ranges::count(points.presets, model, &config::Preset::model) > 0;
    if (stillHolds(modelAdvice_, options()) && !keepsModel) {
        model = preset != nullptr && !preset->model.empty() ? preset->model
                : devices_.wantsGpus()                      ? points.modelForGpus
                                                            : points.modelForCpus;
        changes = modelAdvice_ = {{"model_name_or_path", model}};
    }
    if (preset != nullptr) {
        const Json values = points.optionsOf(*preset, model);
        presetAdvice_ = stillHolds(presetAdvice_, options()) ? values : Json();
        changes.update(values);
    }
    draft_.advise(changes);
}

}  // namespace wavtune
