#pragma once

#include <memory>

#include <QAbstractTableModel>

#include "core/eval/review/alignment.h"
#include "core/eval/review/clip_query.h"

namespace wavtune {

using SharedClips = std::shared_ptr<const eval::ClipSet>;

/// loadClipSet, with a result that is freed off the GUI thread: a million strings take a while.
SharedClips loadSharedClips(const fs::path& predictionsFile);

QString verdictTitle(eval::Verdict verdict);

/// The clips behind one line of an analysis.
struct ClipFocus {
    QString title;
    std::shared_ptr<const std::vector<eval::Spot>> spots;  ///< null: every clip
};

/// Some of a set's clips, in an order that was worked out elsewhere. Its columns are ClipColumn's.
class PredictionTable : public QAbstractTableModel {
    Q_OBJECT

public:
    using QAbstractTableModel::QAbstractTableModel;

    void setRows(SharedClips set, std::vector<int> rows, const eval::ClipQuery& query);
    void setScores(std::shared_ptr<const eval::Scores> scores) { scores_ = std::move(scores); }
    const SharedClips& set() const { return set_; }
    const eval::ClipQuery& query() const { return query_; }
    const std::vector<int>& rows() const { return rows_; }

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    QString cellText(const eval::ScoredClip& clip, eval::ClipColumn column) const;
    QString cellTip(const eval::ScoredClip& clip, eval::ClipColumn column) const;

    SharedClips set_;
    std::vector<int> rows_;
    eval::ClipQuery query_;
    std::shared_ptr<const eval::Scores> scores_ = std::make_shared<eval::Scores>();
};

}  // namespace wavtune
