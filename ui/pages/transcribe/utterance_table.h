#pragma once

#include <optional>

#include <QAbstractTableModel>
#include <QThreadPool>
#include <QTimer>

#include "core/eval/transcript/transcript_store.h"
#include "ui/base/background_job.h"

namespace wavtune {

/// The open transcript, an utterance a row. Corrections go to disk as they are typed.
class UtteranceTable : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column { Start, Text, Confidence, Count };

    explicit UtteranceTable(QObject* parent);
    /// Waits until every correction is written.
    ~UtteranceTable() override;

    /// Writes any unsaved corrections, and then reads a stored transcript.
    void open(const fs::path& folder);
    void close();
    const std::optional<eval::KeptTranscript>& transcript() const { return transcript_; }
    void correct(int row, const QString& text);

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

signals:
    void unreadable(const QString& cause);
    /// `problem` is empty once every correction is on disk. A save that failed is retried until it works.
    void saved(const QString& problem);

private:
    using Unsaved = std::map<fs::path, eval::TypedCorrections>;

    void show(std::optional<eval::KeptTranscript> transcript);
    void save();

    std::optional<eval::KeptTranscript> transcript_;
    Unsaved unsaved_;  ///< by the transcript's folder
    QTimer savingDelay_;
    QThreadPool diskThread_;  ///< one thread, so that reads and writes keep their order
    BackgroundJob opening_{&diskThread_};
    BackgroundJob saving_{&diskThread_};
};

}  // namespace wavtune
