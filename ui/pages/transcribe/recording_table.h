#pragma once

#include <QAbstractTableModel>

#include "ui/pages/transcribe/archive_watch.h"

namespace wavtune {

/// An archive's recordings, each with how far it has got.
class RecordingTable : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column { Name, Length, State, Count };

    RecordingTable(const ArchiveWatch& archive, QObject* parent);

    /// Null for a row that is not there.
    const eval::RecordingStatus* at(int row) const;
    /// -1 if it is not listed.
    int rowOf(const std::string& id) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    void refresh();
    QString stateOf(const eval::RecordingStatus& status) const;

    const ArchiveWatch& archive_;
    std::vector<eval::RecordingStatus> rows_;
};

}  // namespace wavtune
