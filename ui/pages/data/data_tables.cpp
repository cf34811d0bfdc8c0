#include "ui/pages/data/data_tables.h"

#include "ui/base/icons.h"
#include "ui/base/reporting_job.h"
#include "ui/base/text.h"
#include "ui/base/theme.h"

namespace wavtune {

void PreviewTable::display(std::shared_ptr<const commands::DataPreview> preview) {
    beginResetModel();
    preview_ = std::move(preview);
    endResetModel();
}

int PreviewTable::rowCount(const QModelIndex& parent) const {
    return parent.isValid() || !preview_ ? 0 : static_cast<int>(rows());
}

int PreviewTable::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(titles_.size());
}

QVariant PreviewTable::data(const QModelIndex& index, int role) const {
    if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::ToolTipRole)) {
        return {};
    }
    const QString text = cell(index.row(), index.column());
    return role == Qt::DisplayRole || text.isEmpty() ? text : plainToolTip(text);
}

QVariant PreviewTable::headerData(int section, Qt::Orientation orientation, int role) const {
    return orientation == Qt::Horizontal && role == Qt::DisplayRole ? titles_.value(section) : QVariant();
}

ClipTable::ClipTable(QObject* parent)
    : PreviewTable({tr("Recording"), tr("Use"), tr("Speaker"), tr("Length"), tr("Transcript"), {}}, parent) {}

void ClipTable::markPlaying(int row) {
    for (const int changed : {std::exchange(playing_, row), row}) {
        if (const QModelIndex cell = index(changed, Recording); cell.isValid()) {
            emit dataChanged(cell, cell, {Qt::DecorationRole});
        }
    }
}

QVariant ClipTable::data(const QModelIndex& index, int role) const {
    if (index.column() == Recording && role == Qt::DecorationRole) {
        return index.row() == playing_ ? glyphIcon(Glyph::Pause, &Theme::accent)
                                       : glyphIcon(Glyph::Play, &Theme::muted);
    }
    if (index.column() == Recording && role == Qt::ToolTipRole) {
        const data::Clip& listed = clip(index.row());
        return plainToolTip(
            tr("%1, from row %2 of %3. Click, or press Space, to play it.")
                .arg(toQString(listed.audio), QString::number(listed.row), toQString(listed.file.str())));
    }
    return PreviewTable::data(index, role);
}

QVariant ClipTable::headerData(int section, Qt::Orientation orientation, int role) const {
    const QVariant title = PreviewTable::headerData(section, orientation, role);
    return section == Trained && title.isValid() ? targetView().previewTitle : title;
}

QString ClipTable::cell(int row, int column) const {
    const commands::PreviewRow& entry = preview().rows.at(row);
    switch (column) {
    case Recording:
        return toQString(fs::path(entry.clip.audio).filename());
    case Use:
        return entry.role == launch::DataRole::Training ? tr("training") : tr("evaluation");
    case Speaker:
        return QString::fromStdString(entry.clip.speaker);
    case Length:
        return tr("%L1 s").arg(entry.clip.duration, 0, 'f', 1);
    default:
        return QString::fromStdString(column == Written ? entry.written : entry.clip.*targetView().reference);
    }
}

ProblemTable::ProblemTable(List list, const QString& reasonTitle, QObject* parent)
    : PreviewTable({tr("Kind"), tr("File"), tr("Row"), reasonTitle}, parent), list_(list) {}

QString ProblemTable::cell(int row, int column) const {
    const data::Problem& problem = (preview().*list_).at(row);
    if (column == Kind) {
        return tr(data::titleOf(problem.kind));
    }
    if (column == Row) {
        return problem.row > 0 ? QString::number(problem.row) : QString();
    }
    return column == File ? toQString(fs::path(problem.file).filename())
                          : QString::fromStdString(problem.reason);
}

}  // namespace wavtune
