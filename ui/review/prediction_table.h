#pragma once

#include <vector>

#include <QAbstractTableModel>

#include "core/run/predictions.h"
#include "core/scoring/error_rate.h"

namespace wavtune {

struct ScoredClip : Prediction {
    EditCounts wordEdits;
    EditCounts characterEdits;
    /// What the model said before training, if that is known.
    std::optional<std::string> predictedBefore;

    bool isSameAudio(const Prediction& other) const {
        return audio == other.audio && offset == other.offset && duration == other.duration;
    }
};

/// Reads and scores an evaluation; slow. `beforeTraining` is the file of step 0, or empty.
std::vector<ScoredClip> loadScoredClips(const fs::path& file, const fs::path& beforeTraining);

/// One evaluation's clips, a row each.
class PredictionTable : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column { Name, Reference, Predicted, Wer, Cer, Seconds, ColumnCount };

    using QAbstractTableModel::QAbstractTableModel;

    /// Keeps the order last asked for.
    void setClips(std::vector<ScoredClip> clips);
    const ScoredClip& clipAt(int row) const { return clips_[order_[row]]; }
    /// "198 clips · WER 8.6 % · …", over all rows.
    QString totals() const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

private:
    void arrange();

    std::vector<ScoredClip> clips_;
    std::vector<int> order_;  ///< per row, the place in `clips_`
    int sortColumn_ = Name;
    Qt::SortOrder sortOrder_ = Qt::AscendingOrder;
};

}  // namespace wavtune
