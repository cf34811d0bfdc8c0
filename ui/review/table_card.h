#pragma once

#include <optional>

#include <QTableView>

#include "ui/base/widgets.h"
#include "ui/review/filter_bar.h"
#include "ui/review/prediction_table.h"
#include "ui/review/score_keeper.h"

namespace wavtune {

/// An evaluation's clips, with filters and totals. Sorting and filtering happen off the GUI thread.
class TableCard : public Card {
    Q_OBJECT

public:
    explicit TableCard(const ScoreKeeper& keeper);

    /// The chosen clip stays chosen if the set has it. Null lists nothing.
    void setClips(SharedClips set);
    /// Says so in place of the totals, until the next clips are listed.
    void awaitClips() { totals_->setText(tr("Reading the predictions…")); }
    /// Nothing happens if the clip is not listed.
    void choose(const ClipKey& clip);
    /// False at the last row.
    bool chooseNext();

    const PredictionTable& listed() const { return *model_; }
    /// The chosen clip's place in the listed set.
    std::optional<int> chosen() const;
    FilterBar& filters() const { return *filters_; }
    QWidget* view() const { return table_; }

signals:
    void chosenChanged();

private:
    /// A new order is read from its top; new predictions are compared at the clip in hand.
    enum class Landing { Top, SameClip };

    void setUpTable();
    void offerSorting();
    void select(Landing landing);
    void showSelection(ClipSelection selection, const ClipQuery& query, Landing landing);
    std::optional<int> rowOf(const ClipKey& clip) const;
    void showScores();

    const ScoreKeeper& keeper_;
    SharedClips set_;  ///< which the model shows once it is sorted
    FilterBar* filters_;
    PredictionTable* model_;
    QTableView* table_;
    QLabel* totals_;
    QLabel* tally_;
    BackgroundJob selecting_;
    BackgroundJob counting_;
};

}  // namespace wavtune
