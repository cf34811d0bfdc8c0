#pragma once

#include "core/commands/draft/data_preview.h"
#include "core/data/clips/choice_needed.h"
#include "ui/state/model_watch.h"

namespace wavtune {

/// The draft's data as it is on disk. Whatever could be found is there, even if reading then failed.
struct DataOnDisk {
    std::vector<std::string> splits;  ///< if the training data is a corpus
    std::optional<data::TablePreview> table;
    std::shared_ptr<const launch::JobData> clips;
    std::vector<Note> notes;
    std::string problem;
    std::vector<data::Choice> choices;  ///< if the problem is that there are several ways to read it
};

/// Follows the draft's data. The files are read again only when the options name others, or on reload.
class DataWatch : public QObject {
    Q_OBJECT

public:
    DataWatch(const DraftOptions& draft, const ModelWatch& model);

    void reload();
    const ReportingJob& reading() const { return reading_; }

    bool isChosen() const;
    bool isBusy() const { return reading_.isRunning() || previewing_.isRunning(); }
    const DataOnDisk& onDisk() const { return onDisk_; }
    /// Null if the data cannot be shown. While busy, it may be that of earlier options.
    const std::shared_ptr<const commands::DataPreview>& preview() const { return preview_; }
    const QString& problem() const { return problem_; }

signals:
    void changed();

private:
    void follow();
    void read();
    void makePreview();
    void take(std::shared_ptr<const commands::DataPreview> preview, const QString& problem);

    const DraftOptions& draft_;
    const ModelWatch& model_;
    Json readWith_;
    Json previewedWith_;
    std::shared_ptr<const launch::ModelFacts> previewedModel_;
    DataOnDisk onDisk_;
    std::shared_ptr<const commands::DataPreview> preview_;
    QString problem_;
    ReportingJob reading_;
    ReportingJob previewing_;
};

}  // namespace wavtune
