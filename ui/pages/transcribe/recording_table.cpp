#include "ui/pages/transcribe/recording_table.h"

#include "ui/base/text.h"
#include "ui/base/theme.h"

namespace wavtune {
namespace {

const std::string& idOfStatus(const eval::RecordingStatus& status) {
    return status.recording.id;
}

}  // namespace

RecordingTable::RecordingTable(const ArchiveWatch& archive, QObject* parent)
    : QAbstractTableModel(parent), archive_(archive) {
    connect(&archive, &ArchiveWatch::changed, this, &RecordingTable::refresh);
}

void RecordingTable::refresh() {
    // A reset would lose the selection and the scroll position.
    if (!rows_.empty() && std::ranges::equal(rows_, archive_.recordings(), {}, idOfStatus, idOfStatus)) {
        rows_ = archive_.recordings();
        emit dataChanged(index(0, Name), index(rowCount() - 1, State));
        return;
    }
    beginResetModel();
    rows_ = archive_.recordings();
    endResetModel();
}

const eval::RecordingStatus* RecordingTable::at(int row) const {
    return row >= 0 && row < rowCount() ? &rows_[row] : nullptr;
}

int RecordingTable::rowOf(const std::string& id) const {
    const auto found = std::ranges::find(rows_, id, idOfStatus);
    return found == rows_.end() ? -1 : static_cast<int>(found - rows_.begin());
}

int RecordingTable::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

int RecordingTable::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : Count;
}

QString RecordingTable::stateOf(const eval::RecordingStatus& status) const {
    if (status.isMissing) {
        return tr("Missing");
    }
    if (status.checkedSeconds > 0) {
        return tr("%1 checked").arg(clockText(std::ceil(status.checkedSeconds)));
    }
    return status.draftTime ? tr("Transcribed") : archive_.isTranscribing() ? tr("Waiting") : tr("New");
}

QVariant RecordingTable::data(const QModelIndex& index, int role) const {
    const eval::RecordingStatus& status = rows_[index.row()];
    switch (role) {
    case Qt::DisplayRole:
        return index.column() == Name     ? toQString(status.recording.name)
               : index.column() == Length ? clockText(status.recording.seconds)
                                          : stateOf(status);
    case Qt::ToolTipRole:
        return plainToolTip(toQString(status.recording.file));
    case Qt::ForegroundRole: {
        const Theme theme = Theme::current();
        const QColor state = status.isMissing            ? theme.error
                             : status.checkedSeconds > 0 ? theme.good
                                                         : theme.muted;
        return index.column() == Name ? QVariant() : index.column() == State ? state : theme.muted;
    }
    default:
        return {};
    }
}

QVariant RecordingTable::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole) {
        return {};
    }
    return QStringList{tr("Recording"), tr("Length"), tr("State")}.value(section);
}

}  // namespace wavtune
