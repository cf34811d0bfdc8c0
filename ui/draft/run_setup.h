#pragma once

#include "core/commands/draft/update_size.h"
#include "core/launch/options/interpretation.h"
#include "ui/draft/data_watch.h"
#include "ui/draft/device_watch.h"

namespace wavtune {

/// What a config or a DeepSpeed file was taken to mean.
struct ImportReport {
    fs::path file;  ///< empty if none has been imported
    std::vector<Note> notes;
};

/// The run that is being set up: its draft, and what that means on this machine. The Data, Model and Devices
/// pages all read from here. A new run's model and preset follow the devices and the data, until the person
/// chooses them.
class RunSetup : public QObject {
    Q_OBJECT

public:
    RunSetup(std::string nvmlLibrary, QObject* parent);

    Draft& draft() { return draft_; }
    const Options& options() const { return draft_.options(); }
    ModelWatch& model() { return model_; }
    DataWatch& data() { return data_; }
    DeviceWatch& devices() { return devices_; }

    void startAfresh();
    /// Takes the options as they are, and gives no advice on them.
    void adopt(const QString& title, const Options& options);
    void adoptImport(const fs::path& file, const ImportedOptions& imported);
    void chooseData(const fs::path& path);
    /// Keeps to the preset, whose values depend on the model's size.
    void chooseModel(const std::string& nameOrPath);
    void choosePreset(const Preset& preset);
    /// An HF script's defaults, or with "none" ours again.
    void chooseRecipe(const std::string& name);
    /// Keeps the size of an update.
    void chooseDevices(const std::string& request, int64_t count);
    void reload();

    const ImportReport& lastImport() const { return lastImport_; }
    /// Null until the data and the devices are known.
    const Preset* advisedPreset() const;
    std::optional<UpdateSize> updateSize() const;
    /// Whether something is still being read, so that advice or an obstacle may yet come.
    bool isBusy() const;
    /// Why the run cannot start; else empty.
    QString obstacle() const;
    /// Where a run goes if the draft names no folder, less the time that ends its name.
    fs::path automaticFolderStem() const;
    /// The draft, with a new folder if it names none.
    Options completed() const;

signals:
    void changed();
    void importChanged();

private:
    void refresh();
    void advise();

    Draft draft_;
    ModelWatch model_{draft_};
    DataWatch data_{draft_, model_};
    DeviceWatch devices_;
    /// What was last advised, while the draft still has it; else null.
    Json modelAdvice_;
    Json presetAdvice_;
    ImportReport lastImport_;
    ReportingJob choosingData_;
    QTimer settling_;
};

}  // namespace wavtune
