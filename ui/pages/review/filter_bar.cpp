#include "ui/pages/review/filter_bar.h"

#include <QHBoxLayout>
#include <QListView>
#include <QShortcut>

#include "ui/state/target_view.h"
#include "ui/widgets/controls.h"

namespace wavtune {
namespace {

constexpr int kScoreStateCount = static_cast<int>(eval::ScoreState::Noted) + 1;

QComboBox* filterBox(const QString& objectName, const QString& title, const QStringList& items) {
    auto* box = new QComboBox;
    setNames(box, objectName, title);
    box->setFocusPolicy(Qt::TabFocus);
    box->addItems(items);
    return box;
}

/// In the order of ErrorKind, as far as they apply.
QStringList errorKindTitles(const eval::ClipSet& set) {
    QStringList titles = {FilterBar::tr("All clips"), FilterBar::tr("With errors"),
                          FilterBar::tr("Without errors")};
    if (viewOf(set.target).hasWords) {
        titles << FilterBar::tr("With substitutions") << FilterBar::tr("With deletions")
               << FilterBar::tr("With insertions") << FilterBar::tr("Empty prediction");
    }
    return set.hasGreedyTexts ? titles << FilterBar::tr("Changed by beam") : titles;
}

}  // namespace

FilterBar::FilterBar()
    : dropFocus_(namedButton("dropFocus", {})),
      search_(new QLineEdit),
      speakerNames_(new QStringListModel(this)),
      speaker_(filterBox("speakerFilter", tr("Speaker"), {})),
      errors_(filterBox("errorFilter", tr("Kind of error"), errorKindTitles({}))),
      // In the order of ScoreState.
      scores_(filterBox(
          "scoreFilter", tr("Score"),
          {tr("Scored or not"), tr("Not scored"), tr("Scored"), tr("Corrected"), tr("With a note")})) {
    setNames(search_, "reviewSearch", tr("Search"));
    search_->setPlaceholderText(tr("Search text, files and notes (Ctrl+F)"));
    search_->setClearButtonEnabled(true);
    for (const eval::Verdict verdict : eval::kVerdicts) {
        scores_->addItem(verdictTitle(verdict));
    }
    // A corpus can have tens of thousands of speakers, and measuring all their names would be slow.
    auto* list = new QListView;
    list->setUniformItemSizes(true);
    list->setLayoutMode(QListView::Batched);
    speaker_->setStyleSheet("QComboBox { combobox-popup: 0; }");
    speaker_->setView(list);
    speaker_->setModel(speakerNames_);
    speaker_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    speaker_->setMinimumContentsLength(14);

    auto* row = marginlessLayout<QHBoxLayout>(this);
    dropFocus_->setToolTip(tr("Only the clips of this line are listed. Click to list all."));
    dropFocus_->setFocusPolicy(Qt::TabFocus);
    dropFocus_->setStyleSheet("QPushButton { padding: 3px 10px; }");
    dropFocus_->hide();
    connect(dropFocus_, &QPushButton::clicked, this, [this] {
        dropFocus();
        emit changed();
    });
    row->addWidget(dropFocus_);
    row->addWidget(search_, 1);
    for (QComboBox* box : {speaker_, errors_, scores_}) {
        row->addWidget(box);
        connect(box, &QComboBox::currentIndexChanged, this, &FilterBar::changed);
    }
    connect(search_, &QLineEdit::textChanged, this, &FilterBar::changed);
    for (const Qt::Key key : {Qt::Key_Return, Qt::Key_Enter, Qt::Key_Down, Qt::Key_Escape}) {
        new QShortcut(key, search_, this, &FilterBar::searchEnded, Qt::WidgetShortcut);
    }
}

void FilterBar::fitTo(const eval::ClipSet& set) {
    const QSignalBlocker quiet(this);
    const std::optional<std::string> chosen = query().speaker;
    QStringList names = {tr("All speakers")};
    int row = 0;
    for (const std::string& speaker : set.speakers) {
        row = speaker == chosen ? static_cast<int>(names.size()) : row;
        names << QString::fromStdString(speaker);
    }
    if (names != speakerNames_->stringList()) {
        speakerNames_->setStringList(names);
    }
    speaker_->setCurrentIndex(row);
    if (const QStringList kinds = errorKindTitles(set); kinds.size() != errors_->count()) {
        const QString kind = errors_->currentText();
        errors_->clear();
        errors_->addItems(kinds);
        errors_->setCurrentText(kind);
    }
    if (set.hasReferences != hasReferences_ || set.target != target_) {
        hasReferences_ = set.hasReferences;
        target_ = set.target;
        errors_->setCurrentIndex(0);
        showWorstBy(hasReferences_ ? viewOf(target_).sortColumn : eval::ClipColumn::Name);
    }
    if (!set.hasDoubts && (sortBy_ == eval::ClipColumn::Doubt || sortBy_ == eval::ClipColumn::Suspects)) {
        showWorstBy(eval::ClipColumn::Loss);
    }
    showBoxes();
}

void FilterBar::showBoxes() {
    for (const auto& [box, applies] : {std::pair(speaker_, speaker_->count() > 1),
                                       std::pair(errors_, hasReferences_), std::pair(scores_, true)}) {
        box->setVisible(applies && (!isNarrow_ || box->currentIndex() > 0));
    }
}

void FilterBar::setNarrow(bool isNarrow) {
    isNarrow_ = isNarrow;
    showBoxes();
}

void FilterBar::sortBy(eval::ClipColumn column) {
    if (column != sortBy_ || keepsFocusOrder_) {
        showWorstBy(column);
        return;
    }
    descending_ = !descending_;
    emit changed();
}

void FilterBar::showWorstBy(eval::ClipColumn column) {
    sortBy_ = column;
    descending_ = column >= eval::ClipColumn::Wer && column != eval::ClipColumn::Confidence;
    keepsFocusOrder_ = false;
    emit changed();
}

void FilterBar::focusOn(const ClipFocus& focus) {
    QSignalBlocker quiet(this);
    reset();
    focus_ = focus;
    keepsFocusOrder_ = true;
    const int room = 22 * fontMetrics().horizontalAdvance('0');
    dropFocus_->setText(fontMetrics().elidedText(focus.title, Qt::ElideMiddle, room).replace('&', "&&") +
                        "  ×");
    dropFocus_->setAccessibleName(tr("List all clips, not only %1").arg(focus.title));
    dropFocus_->show();
    quiet.unblock();
    emit changed();
}

void FilterBar::dropFocus() {
    focus_ = {};
    keepsFocusOrder_ = false;
    dropFocus_->hide();
}

void FilterBar::reset() {
    dropFocus();
    search_->clear();
    for (QComboBox* box : {speaker_, errors_, scores_}) {
        box->setCurrentIndex(0);
    }
    showBoxes();
}

void FilterBar::startSearch() {
    search_->setFocus();
    search_->selectAll();
}

eval::ClipQuery FilterBar::query() const {
    eval::ClipQuery query{.search = search_->text().toStdString(),
                          .errors = static_cast<eval::ErrorKind>(errors_->currentIndex()),
                          .spots = focus_.spots,
                          .sortBy = keepsFocusOrder_ ? std::nullopt : std::optional(sortBy_),
                          .descending = descending_};
    if (speaker_->currentIndex() > 0) {
        query.speaker = speaker_->currentText().toStdString();
    }
    if (const int row = scores_->currentIndex(); row < kScoreStateCount) {
        query.state = static_cast<eval::ScoreState>(row);
    } else {
        query.verdict = eval::kVerdicts.at(row - kScoreStateCount);
    }
    return query;
}

}  // namespace wavtune
