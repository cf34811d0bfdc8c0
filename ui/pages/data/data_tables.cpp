#include "ui/pages/data/data_tables.h"

#include <set>

#include "core/base/unicode.h"
#include "ui/base/icons.h"
#include "ui/base/reporting_job.h"
#include "ui/base/text.h"
#include "ui/base/theme.h"

namespace wavtune {

void PreviewTable::display(std::shared_ptr<const commands::DataPreview> preview) {
    beginResetModel();
    preview_ = std::move(preview);
    takePreview();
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

void ClipTable::search(const QString& text, bool textOnly) {
    beginResetModel();
    searched_ = composed(text.toStdString());
    searchesTextOnly_ = textOnly;
    takePreview();
    endResetModel();
}

void ClipTable::takePreview() {
    // The trained text has one case, so no row's text needs folding.
    const std::set<std::string> spellings = {searched_, lowerCased(searched_), upperCased(searched_)};
    const auto matches = [&](std::string_view text) {
        return std::ranges::any_of(
            spellings, [text](const std::string& each) { return text.find(each) != std::string_view::npos; });
    };
    shown_.clear();
    for (size_t row = 0; hasPreview() && row < preview().rows.size(); ++row) {
        const data::Clip& listed = preview().rows[row].clip;
        if (matches(listed.text) ||
            (!searchesTextOnly_ &&
             (matches(listed.sourceText) || matches(listed.label) || matches(listed.speaker) ||
              matches(std::string_view(listed.audio).substr(listed.audio.rfind('/') + 1))))) {
            shown_.push_back(row);
        }
    }
}

Qt::ItemFlags ClipTable::flags(const QModelIndex& index) const {
    const int edited = targetView().hasWords ? Written : Trained;
    return PreviewTable::flags(index) | (index.column() == edited ? Qt::ItemIsEditable : Qt::NoItemFlags);
}

bool ClipTable::setData(const QModelIndex& index, const QVariant& value, int /*role*/) {
    const QString text = value.toString().simplified();
    if (!text.isEmpty() && text != cell(index.row(), index.column()).simplified()) {
        emit corrected(index.row(), text);
    }
    return true;
}

void ClipTable::markPlaying(int row) {
    for (const int changed : {std::exchange(playing_, row), row}) {
        if (const QModelIndex cell = index(changed, Recording); cell.isValid()) {
            emit dataChanged(cell, cell, {Qt::DecorationRole});
        }
    }
}

QVariant ClipTable::data(const QModelIndex& index, int role) const {
    if (index.isValid() && role == Qt::EditRole) {
        return cell(index.row(), index.column());
    }
    if (index.isValid() && role == Qt::ForegroundRole && entry(index.row()).isExcluded) {
        return Theme::current().muted;
    }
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
    const commands::PreviewRow& entry = this->entry(row);
    switch (column) {
    case Recording:
        return toQString(fs::path(entry.clip.audio).filename());
    case Use:
        return entry.isExcluded
                   ? tr("excluded")
                   : (entry.role == launch::DataRole::Training ? tr("training") : tr("evaluation")) +
                         (entry.clip.isCorrected ? " ✎" : "");
    case Speaker:
        return QString::fromStdString(entry.clip.speaker);
    case Length:
        return tr("%L1 s").arg(entry.clip.duration, 0, 'f', 1);
    default:
        return QString::fromStdString(column == Written  ? entry.clip.sourceText
                                      : entry.isExcluded ? std::string()
                                                         : entry.clip.*targetView().reference);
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
                          : withControlsNamed(QString::fromStdString(problem.reason));
}

}  // namespace wavtune
