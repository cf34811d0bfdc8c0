#include "ui/pages/review/table_card.h"

#include <numeric>

#include <QAction>
#include <QHeaderView>

#include "core/base/format.h"
#include "ui/state/run_format.h"
#include "ui/state/target_view.h"
#include "ui/widgets/text_table.h"

namespace wavtune {
namespace {

/// A corpus's file names differ at their ends, so a cell that is too narrow drops the start.
class FileNameDelegate : public ScriptDelegate {
public:
    using ScriptDelegate::ScriptDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        ScriptDelegate::initStyleOption(option, index);
        option->textElideMode = Qt::ElideLeft;
    }
};

QString describeSelection(const eval::ClipSet& set, const eval::ClipSelection& selection) {
    const size_t count = selection.rows.size();
    if (count == 0) {
        return set.clips.empty() ? TableCard::tr("There are no predictions.")
                                 : TableCard::tr("No clip matches the search and the filters.");
    }
    QStringList parts = {count < set.clips.size()
                             ? TableCard::tr("%1 of %2 clips").arg(count).arg(set.clips.size())
                         : count == 1 ? TableCard::tr("1 clip")
                                      : TableCard::tr("%1 clips").arg(count)};
    parts.front() += caveatText(
        std::ranges::count_if(selection.rows, [&set](int row) { return set.clips[row].isTrainedOn; }),
        std::ssize(selection.rows));
    if (set.hasReferences && !viewOf(set.target).hasWords) {
        parts << TableCard::tr("accuracy %1").arg(percentText(1 - selection.words.rate()))
              << TableCard::tr("%1 wrong").arg(selection.words.errors());
    } else if (set.hasReferences) {
        const QString wer = percentText(selection.words.rate());
        parts << (set.hasGreedyTexts
                      ? TableCard::tr("WER %1, greedy %2").arg(wer, percentText(selection.greedyWords.rate()))
                      : TableCard::tr("WER %1").arg(wer))
              << TableCard::tr("CER %1").arg(percentText(selection.characters.rate()))
              << TableCard::tr("%1 substituted, %2 deleted, %3 inserted of %4 words")
                     .arg(selection.words.substitutions)
                     .arg(selection.words.deletions)
                     .arg(selection.words.insertions)
                     .arg(selection.words.referenceLength);
    }
    return dotted(parts << QString::fromStdString(formatDuration(selection.seconds)));
}

}  // namespace

TableCard::TableCard(const ScoreKeeper& keeper, QWidget* tabs, QWidget* action)
    : keeper_(keeper),
      filters_(new FilterBar),
      model_(new PredictionTable(this)),
      table_(textTable("predictions", tr("Predictions"))),
      totals_(new ElidedLabel("totals")),
      tally_(plainLabel("scoreTally", "muted")) {
    setAccessibleName(tr("Clips"));
    setUpTable();
    offerSorting();
    auto* foot = new QHBoxLayout;
    foot->addWidget(totals_, 1);
    foot->addWidget(tally_);
    foot->addWidget(action);
    auto* head = new QHBoxLayout;
    head->setSpacing(12);
    head->addWidget(tabs);
    head->addWidget(filters_, 1);
    body()->addLayout(head);
    body()->addWidget(table_, 1);
    body()->addLayout(foot);

    connect(filters_, &FilterBar::changed, this, [this] { select(Landing::Top); });
    connect(filters_, &FilterBar::searchEnded, table_, qOverload<>(&QWidget::setFocus));
    connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            &TableCard::chosenChanged);
    // A new score does not reapply the filters, so that the rows do not move while the user scores.
    connect(&keeper, &ScoreKeeper::changed, this, &TableCard::showScores);
    connect(&keeper, &ScoreKeeper::loaded, this, [this] { select(Landing::SameClip); });
    connect(&keeper, &ScoreKeeper::revisited, this, &TableCard::choose);
}

void TableCard::setUpTable() {
    table_->setModel(model_);
    table_->setItemDelegateForColumn(static_cast<int>(eval::ClipColumn::Name), new FileNameDelegate(table_));
    QHeaderView* header = table_->horizontalHeader();
    constexpr std::array kWidthsInDigits = {15, 10, 0, 0, 0, 0, 9, 9, 9, 8, 13, 11, 17};
    for (int column = 0; column < model_->columnCount(); ++column) {
        if (const int digits = kWidthsInDigits.at(column); digits > 0) {
            header->resizeSection(column, digits * fontMetrics().horizontalAdvance('0'));
        } else {
            header->setSectionResizeMode(column, QHeaderView::Stretch);
        }
    }
}

void TableCard::offerSorting() {
    const auto sortBy = [this](int column) { filters_->sortBy(static_cast<eval::ClipColumn>(column)); };
    QHeaderView* header = table_->horizontalHeader();
    // QTableView would select the column when its heading is pressed.
    header->disconnect(SIGNAL(sectionPressed(int)), table_);
    connect(header, &QHeaderView::sectionClicked, this, sortBy);
    connect(header, &QHeaderView::sectionDoubleClicked, this, sortBy);
    table_->setContextMenuPolicy(Qt::ActionsContextMenu);  // for the keyboard
    for (int column = 0; column < model_->columnCount(); ++column) {
        const QString title = model_->headerData(column, Qt::Horizontal, Qt::AccessibleTextRole).toString();
        table_->addAction(tr("Sort by %1").arg(title), this, [sortBy, column] { sortBy(column); });
    }
}

void TableCard::setClips(SharedClips set) {
    set_ = std::move(set);
    filters_->dropFocus();  // Its clip indices refer to the previous set.
    if (set_) {
        filters_->fitTo(*set_);
        select(Landing::SameClip);
        return;
    }
    selecting_.cancel();
    model_->setRows({}, {}, filters_->query());
    totals_->clear();
    showScores();
    emit chosenChanged();
}

void TableCard::rankByDoubt() {
    filters_->reset();
    filters_->showWorstBy(!set_ || set_->hasDoubts ? eval::ClipColumn::Doubt : eval::ClipColumn::Loss);
}

void TableCard::setNarrow(bool isNarrow) {
    if (isNarrow != std::exchange(isNarrow_, isNarrow)) {
        filters_->setNarrow(isNarrow);
        tally_->setVisible(!isNarrow);
        showColumns();
    }
}

std::vector<eval::Spot> TableCard::spotsOfChosen() const {
    const std::optional<int> clip = chosen();
    if (clip && isRanking()) {
        return eval::suspectSpotsOf(*model_->set(), *clip);
    }
    std::vector<eval::Spot> spots;
    if (const auto& all = model_->query().spots) {
        std::ranges::copy_if(*all, std::back_inserter(spots),
                             [clip](const eval::Spot& spot) { return spot.clip == clip; });
    }
    return spots;
}

bool TableCard::isRanking() const {
    return model_->query().sortBy == eval::ClipColumn::Doubt ||
           model_->query().sortBy == eval::ClipColumn::Suspects;
}

void TableCard::showColumns() {
    if (!model_->set()) {
        return;
    }
    const eval::ClipSet& set = *model_->set();
    const bool hasRates = set.hasReferences && viewOf(set.target).hasWords;
    const bool isRanked = isRanking();
    const bool hasRoom = !isNarrow_;
    const auto offer = [this](eval::ClipColumn column, bool applies, bool isWanted) {
        const int number = static_cast<int>(column);
        table_->setColumnHidden(number, !applies || !(isWanted || column == model_->query().sortBy));
        table_->actions().at(number)->setVisible(applies);
    };
    offer(eval::ClipColumn::Speaker, !set.speakers.empty(), hasRoom);
    offer(eval::ClipColumn::Reference, set.hasReferences, true);
    offer(eval::ClipColumn::Predicted, true, !isRanked || hasRoom);
    offer(eval::ClipColumn::Greedy, set.hasGreedyTexts, hasRoom && !isRanked);
    offer(eval::ClipColumn::Suspects, set.hasDoubts, isRanked);
    offer(eval::ClipColumn::Wer, hasRates, !isRanked);
    offer(eval::ClipColumn::Cer, hasRates, hasRoom && !isRanked);
    offer(eval::ClipColumn::Doubt, set.hasDoubts, isRanked);
    offer(eval::ClipColumn::Loss, set.hasReferences, hasRoom && !isRanked && !set.hasGreedyTexts);
    offer(eval::ClipColumn::Confidence, true,
          !viewOf(set.target).hasWords || (hasRoom && !isRanked && !set.hasGreedyTexts));
    offer(eval::ClipColumn::Seconds, true, hasRoom && !isRanked);
    offer(eval::ClipColumn::Verdict, true, hasRoom);
}

void TableCard::choose(const eval::ClipKey& clip) {
    if (const std::optional<int> row = rowOf(clip)) {
        table_->selectRow(*row);
    }
}

bool TableCard::chooseNext() {
    const int next = table_->currentIndex().row() + 1;
    if (next < model_->rowCount()) {
        table_->selectRow(next);
    }
    return next < model_->rowCount();
}

std::optional<int> TableCard::chosen() const {
    const QModelIndex current = table_->currentIndex();
    return current.isValid() ? std::optional(model_->rows().at(current.row())) : std::nullopt;
}

void TableCard::select(Landing landing) {
    if (!set_) {
        return;
    }
    const eval::ClipQuery query = filters_->query();
    selecting_.start(
        [set = set_, scores = keeper_.scores(), query] { return eval::queryClips(*set, *scores, query); },
        [this, query, landing](eval::ClipSelection selection) {
            showSelection(std::move(selection), query, landing);
        },
        [this](const QString& cause) { totals_->setText(cause); });
}

void TableCard::showSelection(eval::ClipSelection selection, const eval::ClipQuery& query, Landing landing) {
    const std::optional<int> was = chosen();
    const eval::ClipKey held = was ? eval::ClipKey::of(model_->set()->clips[*was]) : eval::ClipKey();

    totals_->setText(describeSelection(*set_, selection));
    model_->setRows(set_, std::move(selection.rows), query);
    showColumns();
    if (model_->rowCount() == 0) {
        emit chosenChanged();
    } else {
        table_->selectRow(landing == Landing::SameClip ? rowOf(held).value_or(0) : 0);
    }
    showScores();
}

std::optional<int> TableCard::rowOf(const eval::ClipKey& clip) const {
    const std::optional<int> place = model_->set() ? eval::placeOf(clip, *model_->set()) : std::nullopt;
    const auto row = std::ranges::find(model_->rows(), place.value_or(-1));
    return row == model_->rows().end() ? std::nullopt : std::optional<int>(row - model_->rows().begin());
}

void TableCard::showScores() {
    model_->setScores(keeper_.scores());
    table_->viewport()->update();
    counting_.start(
        [set = model_->set(), scores = keeper_.scores()] {
            return set ? eval::countVerdicts(*set, *scores) : eval::VerdictCounts();
        },
        [this](const eval::VerdictCounts& counts) {
            QStringList lines;
            for (const eval::Verdict verdict : eval::kVerdicts) {
                lines << tr("%1: %2").arg(verdictTitle(verdict)).arg(counts.at(static_cast<size_t>(verdict)));
            }
            const int64_t scored = std::reduce(counts.begin(), counts.end());
            const SharedClips& set = model_->set();
            tally_->setText(set ? tr("%1 of %2 scored").arg(scored).arg(set->clips.size()) : QString());
            tally_->setToolTip(lines.join('\n'));
        },
        [this](const QString& cause) { tally_->setText(cause); });
}

}  // namespace wavtune
