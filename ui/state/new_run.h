#pragma once

#include <QThreadPool>

#include "core/commands/draft/draft_plan.h"
#include "core/launch/options/interpretation.h"
#include "ui/state/data_watch.h"
#include "ui/state/device_watch.h"

namespace wavtune {

/// What a config or a DeepSpeed file was taken to mean.
struct ImportReport {
    fs::path file;  ///< empty if none has been imported
    std::vector<Note> notes;
};

/// The run that has not started yet: its draft options, and the model, data and devices that they name. The
/// Data, Model and Devices pages all read from here. The model and the preset follow the devices and the
/// data, until the user chooses them.
class NewRun : public QObject {
    Q_OBJECT

public:
    NewRun(const ChosenHost& host, std::string nvmlLibrary, QObject* parent);

    const commands::Host& host() const { return host_.host(); }
    DraftOptions& draft() { return draft_; }
    const config::Options& options() const { return draft_.options(); }
    ModelWatch& model() { return model_; }
    DataWatch& data() { return data_; }
    DeviceWatch& devices() { return devices_; }

    /// Goes on with the draft in `file`, if there is one, and saves every change there.
    void keepIn(const fs::path& file);

    void startAfresh();
    /// Takes the options as they are, and gives no advice on them.
    void adopt(const QString& title, const config::Options& options);
    void adoptImport(const fs::path& file, const launch::ImportedOptions& imported);
    void chooseData(const fs::path& path);
    /// Keeps the preset, whose values depend on the model's size.
    void chooseModel(const std::string& nameOrPath);
    void choosePreset(const config::Preset& preset);
    /// Takes an HF script's defaults. "none" restores wavtune's.
    void chooseRecipe(const std::string& name);
    /// Keeps the global batch size.
    void chooseDevices(const std::string& request, int64_t count);
    void reload();

    const ImportReport& lastImport() const { return lastImport_; }
    /// Null until the data and the devices are known.
    const config::Preset* advisedPreset() const;
    std::optional<commands::UpdateSize> updateSize() const;
    /// Work that plans the run on `hardware`, or else on its devices; empty until the data, the model and the
    /// devices are known.
    std::function<train::MemoryPlan()> planner(const std::optional<train::Hardware>& hardware = {}) const;

    /// Whether something is still being read, so that the advice or the obstacle may still change.
    bool isBusy() const;
    /// Why the run cannot start, or empty.
    QString obstacle() const;
    /// The default run folder, without the timestamp that ends its name.
    fs::path automaticFolderStem() const;
    /// The draft, with a new folder if it names none.
    config::Options completed() const;

signals:
    void changed();
    void importChanged();

private:
    void refresh();
    void advise();
    void restore(const Json& kept);
    void keep();

    const ChosenHost& host_;
    DraftOptions draft_;
    ModelWatch model_{draft_, host_};
    DataWatch data_{draft_, model_, host_};
    DeviceWatch devices_;
    /// What was last advised, while the draft still has it; else null.
    Json modelAdvice_;
    Json presetAdvice_;
    ImportReport lastImport_;
    ReportingJob choosingData_;
    QTimer settling_;
    fs::path keptIn_;
    Json kept_;
    QThreadPool diskThread_;  ///< one thread, so that the writes keep their order; it is drained when it goes
};

}  // namespace wavtune
