#include "ui/pages/runs/run_list.h"

#include <algorithm>

#include <QDateTime>

#include "core/base/format.h"
#include "core/base/remote_paths.h"
#include "core/train/run/ranking.h"
#include "ui/base/text.h"
#include "ui/base/theme.h"
#include "ui/state/run_format.h"

namespace wavtune {
namespace {

QString runCellText(const train::RunSummary& run, int column) {
    switch (column) {
    case RunList::Name:
        return toQString(run.name());
    case RunList::State:
        return run.secondsLeft ? RunList::tr("Running, %1 left")
                                     .arg(QString::fromStdString(formatDuration(*run.secondsLeft)))
                               : stateTitle(run.state);
    case RunList::Step:
        return run.start.totalSteps > 0 ? RunList::tr("%1 of %2").arg(run.step).arg(run.start.totalSteps)
               : run.startTime          ? RunList::tr("evaluation")
                                        : QString();
    case RunList::BestWer:
        if (!run.best) {
            return {};
        }
        return (run.best->accuracy ? RunList::tr("%1 accuracy").arg(percentText(*run.best->accuracy))
                                   : percentText(run.best->wer)) +
               caveatText(*run.best);
    case RunList::Model:
        return QString::fromStdString(run.start.model);
    case RunList::Started:
        return run.startTime
                   ? QDateTime::fromSecsSinceEpoch(static_cast<qint64>(std::clamp(*run.startTime, 0.0, 1e11)))
                         .toString("yyyy-MM-dd hh:mm")
                   : QString();
    default:
        return shortPath(run.folder.parent_path());
    }
}

QVariant runSortKey(const train::RunSummary& run, int column) {
    switch (column) {
    case RunList::State:
        return static_cast<int>(run.state);
    case RunList::Step:
        return static_cast<qlonglong>(run.step);
    case RunList::BestWer:
        return run.best ? train::defaultCostOf(*run.best) : std::numeric_limits<double>::max();
    case RunList::Started:
        return run.startTime.value_or(0);
    default:
        return runCellText(run, column);
    }
}

QColor stateColour(train::RunState state) {
    const Theme theme = Theme::current();
    const std::string_view look = stateLook(state);
    return look == "bad"    ? theme.error
           : look == "good" ? theme.good
           : look == "busy" ? theme.accent
                            : theme.muted;
}

}  // namespace

void RunList::setRuns(std::vector<train::RunSummary> runs) {
    if (std::ranges::equal(runs, runs_, {}, &train::RunSummary::folder, &train::RunSummary::folder)) {
        runs_ = std::move(runs);
        if (!runs_.empty()) {
            emit dataChanged(index(0, 0), index(rowCount() - 1, ColumnCount - 1));
        }
        return;
    }
    beginResetModel();
    runs_ = std::move(runs);
    for (size_t row = 0; !hasListed_ && row < std::min<size_t>(2, runs_.size()); ++row) {
        ticked_.insert(runs_[row].folder);
    }
    hasListed_ = true;
    endResetModel();
}

std::vector<const train::RunSummary*> RunList::ticked() const {
    std::vector<const train::RunSummary*> runs;
    for (const train::RunSummary& run : runs_) {
        if (ticked_.contains(run.folder)) {
            runs.push_back(&run);
        }
    }
    // A new run comes first in the list, which should not change the others' colours.
    std::ranges::sort(runs, {}, &train::RunSummary::folder);
    return runs;
}

void RunList::tickAllIn(const fs::path& folder) {
    ticked_.clear();
    for (const train::RunSummary& run : runs_) {
        if (run.folder.parent_path() == folder) {
            ticked_.insert(run.folder);
        }
    }
    emit dataChanged(index(0, Name), index(rowCount() - 1, Name));
}

void RunList::toggleTick(int row) {
    if (ticked_.erase(runs_[row].folder) == 0) {
        ticked_.insert(runs_[row].folder);
    }
    emit dataChanged(index(row, Name), index(row, Name));
}

int RunList::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(runs_.size());
}

int RunList::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : ColumnCount;
}

QVariant RunList::data(const QModelIndex& index, int role) const {
    const train::RunSummary& run = runs_[index.row()];
    const int column = index.column();
    switch (role) {
    case Qt::DisplayRole:
        return runCellText(run, column);
    case kSortRole:
        return runSortKey(run, column);
    case Qt::ToolTipRole:
        return plainToolTip(column == Model ? runCellText(run, Model) : toQString(shownPath(run.folder)));
    case Qt::CheckStateRole:
        return column == Name ? QVariant(ticked_.contains(run.folder) ? Qt::Checked : Qt::Unchecked)
                              : QVariant();
    case Qt::ForegroundRole:
        return column == State    ? stateColour(run.state)
               : column > BestWer ? Theme::current().muted
                                  : QVariant();
    default:
        return {};
    }
}

QVariant RunList::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole) {
        return {};
    }
    const bool hasClassifier = std::ranges::any_of(
        runs_, [](const train::RunSummary& run) { return run.best && run.best->accuracy; });
    return QStringList{
        tr("Run"),   tr("State"),   tr("Step"),     hasClassifier ? tr("Best score") : tr("Best WER"),
        tr("Model"), tr("Started"), tr("In folder")}
        .value(section);
}

Qt::ItemFlags RunList::flags(const QModelIndex& index) const {
    return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsUserCheckable, index.column() == Name);
}

bool RunList::setData(const QModelIndex& index, const QVariant& value, int role) {
    if (role == Qt::CheckStateRole && value.toInt() != data(index, role).toInt()) {
        toggleTick(index.row());
    }
    return role == Qt::CheckStateRole;
}

}  // namespace wavtune
