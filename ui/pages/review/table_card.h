#pragma once

#include <optional>

#include <QTableView>

#include "ui/pages/review/filter_bar.h"
#include "ui/pages/review/prediction_table.h"
#include "ui/pages/review/score_keeper.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// An evaluation's clips, with filters and totals. Sorting and filtering happen off the GUI thread.
class TableCard : public Card {
    Q_OBJECT

public:
    /// `tabs` goes before the filters, and `action` after the totals.
    TableCard(const ScoreKeeper& keeper, QWidget* tabs, QWidget* action);

    /// The chosen clip stays chosen if the set has it. Null lists nothing.
    void setClips(SharedClips set);
    /// Lists the clips whose references are most in doubt first, with the suspect words.
    void rankByDoubt();
    /// Hides the least important columns and filters, to make room for a side panel.
    void setNarrow(bool isNarrow);
    /// Shows a loading message in place of the totals, until the next clips are listed.
    void awaitClips() { totals_->setText(tr("Reading the predictions…")); }
    /// Nothing happens if the clip is not listed.
    void choose(const eval::ClipKey& clip);
    /// False at the last row.
    bool chooseNext();

    const PredictionTable& listed() const { return *model_; }
    /// The chosen clip's index in the listed set.
    std::optional<int> chosen() const;
    /// The words of the chosen clip that made it match the current focus.
    std::vector<eval::Spot> spotsOfChosen() const;
    FilterBar& filters() const { return *filters_; }
    QWidget* view() const { return table_; }

signals:
    void chosenChanged();

private:
    /// A new sort order scrolls to the top, whereas new predictions keep the chosen clip.
    enum class Landing { Top, SameClip };

    void setUpTable();
    void offerSorting();
    void select(Landing landing);
    void showSelection(eval::ClipSelection selection, const eval::ClipQuery& query, Landing landing);
    std::optional<int> rowOf(const eval::ClipKey& clip) const;
    bool isRanking() const;
    void showColumns();
    void showScores();

    const ScoreKeeper& keeper_;
    SharedClips set_;  ///< the table model gets it once it is sorted
    bool isNarrow_ = false;
    FilterBar* filters_;
    PredictionTable* model_;
    QTableView* table_;
    QLabel* totals_;
    QLabel* tally_;
    BackgroundJob selecting_;
    BackgroundJob counting_;
};

}  // namespace wavtune
