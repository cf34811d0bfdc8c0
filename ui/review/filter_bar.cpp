#include "ui/review/filter_bar.h"

#include <QHBoxLayout>
#include <QListView>
#include <QShortcut>

#include "ui/base/widgets.h"
#include "ui/review/prediction_table.h"

namespace wavtune {
namespace {

constexpr int kScoreStateCount = static_cast<int>(ScoreState::Noted) + 1;

QComboBox* filterBox(const QString& objectName, const QString& title, const QStringList& items) {
    auto* box = new QComboBox;
    box->setObjectName(objectName);
    box->setAccessibleName(title);
    box->setFocusPolicy(Qt::TabFocus);
    box->addItems(items);
    return box;
}

}  // namespace

FilterBar::FilterBar()
    : search_(new QLineEdit),
      speakerNames_(new QStringListModel(this)),
      speaker_(filterBox("speakerFilter", tr("Speaker"), {})),
      // In the order of ErrorKind, and of ScoreState.
      errors_(filterBox("errorFilter", tr("Kind of error"),
                        {tr("All clips"), tr("With errors"), tr("Without errors"), tr("With substitutions"),
                         tr("With deletions"), tr("With insertions"), tr("Nothing heard")})),
      scores_(filterBox(
          "scoreFilter", tr("Score"),
          {tr("Scored or not"), tr("Not scored"), tr("Scored"), tr("Corrected"), tr("With a note")})) {
    search_->setObjectName("reviewSearch");
    search_->setAccessibleName(tr("Search"));
    search_->setPlaceholderText(tr("Search transcripts, files, speakers and notes (Ctrl+F)"));
    search_->setClearButtonEnabled(true);
    for (const Verdict verdict : kVerdicts) {
        scores_->addItem(verdictTitle(verdict));
    }
    // A corpus can have tens of thousands of speakers, so nothing may measure them all.
    auto* list = new QListView;
    list->setUniformItemSizes(true);
    list->setLayoutMode(QListView::Batched);
    speaker_->setStyleSheet("QComboBox { combobox-popup: 0; }");
    speaker_->setView(list);
    speaker_->setModel(speakerNames_);
    speaker_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    speaker_->setMinimumContentsLength(14);

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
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

void FilterBar::fitTo(const ClipSet& set) {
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
    speaker_->setVisible(!set.speakers.empty());
    errors_->setVisible(set.hasReferences);
    if (set.hasReferences != std::exchange(hasReferences_, set.hasReferences)) {
        errors_->setCurrentIndex(0);
        sortBy_ = hasReferences_ ? ClipColumn::Wer : ClipColumn::Name;
        descending_ = hasReferences_;
    }
}

void FilterBar::sortBy(ClipColumn column) {
    const bool isHighWorse = column >= ClipColumn::Wer && column != ClipColumn::Confidence;
    descending_ = column == std::exchange(sortBy_, column) ? !descending_ : isHighWorse;
    emit changed();
}

void FilterBar::reset() {
    search_->clear();
    for (QComboBox* box : {speaker_, errors_, scores_}) {
        box->setCurrentIndex(0);
    }
}

void FilterBar::startSearch() {
    search_->setFocus();
    search_->selectAll();
}

ClipQuery FilterBar::query() const {
    ClipQuery query{.search = search_->text().toStdString(),
                    .errors = static_cast<ErrorKind>(errors_->currentIndex()),
                    .sortBy = sortBy_,
                    .descending = descending_};
    if (speaker_->currentIndex() > 0) {
        query.speaker = speaker_->currentText().toStdString();
    }
    if (const int row = scores_->currentIndex(); row < kScoreStateCount) {
        query.state = static_cast<ScoreState>(row);
    } else {
        query.verdict = kVerdicts.at(row - kScoreStateCount);
    }
    return query;
}

}  // namespace wavtune
