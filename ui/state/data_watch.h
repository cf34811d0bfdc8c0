#pragma once

#include "core/commands/draft/data_on_disk.h"
#include "core/commands/draft/data_preview.h"
#include "ui/state/model_watch.h"

namespace wavtune {

/// Follows the draft's data. The files are read again only when the options name others, or on reload.
class DataWatch : public QObject {
    Q_OBJECT

public:
    DataWatch(const DraftOptions& draft, const ModelWatch& model, const ChosenHost& host);

    void reload();
    const ReportingJob& reading() const { return reading_; }

    /// The machine that reads the data. The clips have its paths.
    commands::Host host() const;
    bool isChosen() const;
    bool isBusy() const { return reading_.isRunning() || previewing_.isRunning(); }
    const commands::DataOnDisk& onDisk() const { return onDisk_; }
    /// Null if the data cannot be shown. While busy, it may be that of earlier options.
    const std::shared_ptr<const commands::DataPreview>& preview() const { return preview_; }
    const QString& problem() const { return problem_; }

signals:
    void changed();

private:
    Json sourcesNow() const;
    void follow();
    void read();
    void makePreview();
    void take(std::shared_ptr<const commands::DataPreview> preview, const QString& problem);

    const DraftOptions& draft_;
    const ModelWatch& model_;
    const ChosenHost& host_;
    Json readWith_;
    Json previewedWith_;
    std::shared_ptr<const launch::ModelFacts> previewedModel_;
    commands::DataOnDisk onDisk_;
    std::shared_ptr<const commands::DataPreview> preview_;
    QString problem_;
    ReportingJob reading_;
    ReportingJob previewing_;
};

}  // namespace wavtune
