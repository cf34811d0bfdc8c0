#pragma once

#include <set>
#include <vector>

#include <QAbstractTableModel>

#include "core/train/run/run_summary.h"

namespace wavtune {

/// The known runs, a row each, with a tick for those to compare.
class RunList : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column { Name, State, Step, BestWer, Model, Started, Place, ColumnCount };
    static constexpr int kSortRole = Qt::UserRole;

    using QAbstractTableModel::QAbstractTableModel;

    /// When the list first has runs, the newest two are ticked.
    void setRuns(std::vector<train::RunSummary> runs);
    const std::vector<train::RunSummary>& runs() const { return runs_; }
    std::vector<const train::RunSummary*> ticked() const;
    void toggleTick(int row);
    /// And no others.
    void tickAllIn(const fs::path& folder);

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

private:
    std::vector<train::RunSummary> runs_;
    std::set<fs::path> ticked_;
    bool hasListed_ = false;
};

}  // namespace wavtune
