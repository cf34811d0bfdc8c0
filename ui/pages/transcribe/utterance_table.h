#pragma once

#include <QAbstractTableModel>
#include <QThreadPool>
#include <QTimer>

#include "core/eval/archive/archive.h"
#include "ui/base/background_job.h"

namespace wavtune {

/// The open recording's transcript, an utterance a row. Every edit goes to disk, and can be undone.
class UtteranceTable : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column { Start, Speaker, Text, State, Count };

    explicit UtteranceTable(QObject* parent);
    /// Waits until every edit is written.
    ~UtteranceTable() override;

    /// Writes any unsaved edits, and then reads the recording's draft and edits.
    void open(const eval::Archive& archive, const eval::Recording& recording);
    void close();

    /// Empty while none is open.
    const eval::OpenRecording& recording() const { return open_; }
    const std::vector<eval::Utterance>& utterances() const { return open_.transcript.utterances; }
    /// The first utterance that ends after that time, or else the last.
    int rowAt(double seconds) const;
    /// What the model heard in the row's time.
    std::string predictionFor(int row) const;

    /// One step that can be undone.
    void edit(const std::vector<eval::TranscriptEdit>& edits);
    /// Changes to the same row, one after another, are one step.
    void type(int row, const QString& text);
    void undo() { travel(undo_, redo_); }
    void redo() { travel(redo_, undo_); }

    /// Calls `then` once the edits so far have been written, or have failed to be.
    void afterSaving(const std::function<void()>& then);

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

signals:
    /// By anything but typing. `seconds` is where.
    void edited(double seconds);
    void unreadable(const QString& cause);
    void saving();
    /// `problem` is empty once every edit is on disk. A save that failed is retried until it works.
    void saved(const QString& problem);

private:
    using Step = std::vector<eval::TranscriptEdit>;

    struct UnsavedEdit {
        eval::Archive archive;
        eval::Recording recording;
        eval::TranscriptEdit edit;
    };

    void show(eval::OpenRecording recording);
    /// Returns the step that undoes it.
    Step apply(const Step& step);
    void travel(std::vector<Step>& from, std::vector<Step>& to);
    void save();

    eval::Archive archive_{{}};
    eval::OpenRecording open_;
    int rows_ = 0;  ///< as the views know them
    std::vector<Step> undo_;
    std::vector<Step> redo_;
    std::optional<eval::Utterance> beforeTyping_;
    std::vector<UnsavedEdit> untaken_;
    /// Taken over by the disk thread, and not yet written. Only that thread uses it.
    std::shared_ptr<std::vector<UnsavedEdit>> unwritten_ = std::make_shared<std::vector<UnsavedEdit>>();
    int64_t editCount_ = 0;  ///< tells whether a transcript was edited while it was read again
    bool hasFailed_ = false;
    QTimer savingDelay_;
    QThreadPool diskThread_;  ///< one thread, so that reads and writes keep their order
    BackgroundJob opening_{&diskThread_};
    BackgroundJob saving_{&diskThread_};
};

}  // namespace wavtune
