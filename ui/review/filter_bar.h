#pragma once

#include <QComboBox>
#include <QLineEdit>
#include <QStringListModel>

#include "core/review/clip_query.h"

namespace wavtune {

/// Which clips to list, and in what order.
class FilterBar : public QWidget {
    Q_OBJECT

public:
    FilterBar();

    /// Offers the set's speakers, and only what applies to it. Choices that still apply stay.
    void fitTo(const ClipSet& set);
    /// The column that is sorted by already turns round; another starts with its worst clips.
    void sortBy(ClipColumn column);
    void reset();
    void startSearch();
    ClipQuery query() const;

signals:
    void changed();
    void searchEnded();

private:
    QLineEdit* search_;
    QStringListModel* speakerNames_;
    QComboBox* speaker_;
    QComboBox* errors_;
    QComboBox* scores_;
    ClipColumn sortBy_ = ClipColumn::Wer;
    bool descending_ = true;
    bool hasReferences_ = true;
};

}  // namespace wavtune
