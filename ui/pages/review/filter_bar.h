#pragma once

#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>
#include <QStringListModel>

#include "core/eval/review/clip_query.h"
#include "ui/pages/review/prediction_table.h"

namespace wavtune {

/// Which clips to list, and in what order.
class FilterBar : public QWidget {
    Q_OBJECT

public:
    FilterBar();

    /// Offers the set's speakers, and only what applies to it. Choices that still apply stay.
    void fitTo(const eval::ClipSet& set);
    /// Sorts by a column, worst clips first. If the list is already sorted by it, reverses the order.
    void sortBy(eval::ClipColumn column);
    /// Starts with the worst clips, whatever the order was.
    void showWorstBy(eval::ClipColumn column);
    /// Lists just these clips, in their order. The other filters are cleared.
    void focusOn(const ClipFocus& focus);
    void dropFocus();
    /// Hides the filters that are not in use.
    void setNarrow(bool isNarrow);
    void reset();
    void startSearch();
    eval::ClipQuery query() const;

signals:
    void changed();
    void searchEnded();

private:
    void showBoxes();

    ClipFocus focus_;
    bool keepsFocusOrder_ = false;
    QPushButton* dropFocus_;
    QLineEdit* search_;
    QStringListModel* speakerNames_;
    QComboBox* speaker_;
    QComboBox* errors_;
    QComboBox* scores_;
    eval::ClipColumn sortBy_ = eval::ClipColumn::Wer;
    bool descending_ = true;
    bool hasReferences_ = true;
    config::Target target_ = config::Target::Transcript;
    bool isNarrow_ = false;
};

}  // namespace wavtune
